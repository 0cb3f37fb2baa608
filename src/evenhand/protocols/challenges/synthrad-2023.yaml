version: 1
title: SynthRAD2023, image similarity
source:
  name: github.com/SynthRAD2023/metrics
  path: functions/image_metrics.py
  commit: 3200007e7029282416445719f7aae27e3a87308d
verified:
  - Each case's MAE, PSNR and SSIM within the body mask, on synthetic images.
unverified:
  - >-
    The dose metrics are not computed, and the official code does not rank. The places are by the mean rank in the
    three image metrics. To add the others, give all scores as a table to `rank`.
  - A missing case gets an MAE of the whole range, a PSNR of 0 and an SSIM of -1. The official code has no rule for it.
  - The references and the masks are two folders with one file for each case, not the data set's folder for each patient.
quirks:
  - PSNR and SSIM clip both images to -1024 to 3000 HU, and MAE does not.

needs: [evaluation_masks]

layout:
  files: "*.mha"

score:
  task: synthesis
  metrics: [mae, psnr, ssim]
  data_range: [-1024, 3000]
  penalties: {mae: 4024, psnr: 0, ssim: -1}

rank:
  scheme: mean over cases, rank, mean over metrics
