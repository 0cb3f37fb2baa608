version: 1
title: VLM3D, CT report generation
source:
  name: github.com/forithmus/VLM3D-Dockers
  path: reportgen_evaluation/nlg_metrics.py
  commit: 25f9c7bdf47da544e79500cea9bcc939763f2a5b
verified:
  - BLEU-1 to BLEU-4, their mean, and ROUGE-L, on synthetic reports.
unverified:
  - >-
    CIDEr and METEOR are not computed, nor the F1 and CRG that need the trained labeller. The official code does not
    rank; the places here are by the mean BLEU alone.
  - A missing report counts as an empty one. The official code leaves it out, which would reward skipping it.
  - BLEU is 0 where no phrase of some length matches. The official code adds 1e-15 to the count, and gives a little more.
quirks:
  - Line breaks are removed and not turned into spaces, and so is the space after " .", which joins two words.

score:
  task: text
  metrics: [corpus_bleu, corpus_rouge_l]
  unwanted: ["\n", "<|eot_id|>", '"', _]
  replacements: {"\n": "", " . ": ".", " .": "."}

rank:
  metrics:
    - (corpus_bleu(order=1) + corpus_bleu(order=2) + corpus_bleu(order=3) + corpus_bleu(order=4)) / 4
    - corpus_bleu(order=1)
    - corpus_bleu(order=2)
    - corpus_bleu(order=3)
    - corpus_bleu
    - corpus_rouge_l
  missing: worst

figures:
  BLEU_mean: (corpus_bleu(order=1) + corpus_bleu(order=2) + corpus_bleu(order=3) + corpus_bleu(order=4)) / 4
  BLEU_1: corpus_bleu(order=1)
  BLEU_2: corpus_bleu(order=2)
  BLEU_3: corpus_bleu(order=3)
  BLEU_4: corpus_bleu
  ROUGE_L: corpus_rouge_l
