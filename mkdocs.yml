site_name: evenhand
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would load from another host
nav:
  - index.md
  - Guides:
      - guides/ranking.md
      - guides/subgroups.md
      - guides/audit.md
      - guides/scoring.md
      - guides/detection.md
      - guides/protocols.md
      - guides/metrics.md
      - guides/text.md
      - guides/extraction.md
      - guides/survey.md
      - guides/platforms.md
      - guides/publishing.md
  - Methods:
      - methods/ranking.md
      - methods/subgroups.md
      - methods/audit.md
      - methods/scoring.md
      - methods/detection.md
      - methods/classifiers.md
      - methods/extraction.md
      - methods/survey.md
  - Formats and limits:
      - formats/tables.md
      - formats/platforms.md
      - formats/study.md
      - formats/protocol.md
      - formats/results.md
      - formats/ranking.md
      - formats/subgroups.md
      - formats/audit.md
      - formats/scoring.md
      - formats/objects.md
      - formats/extraction.md
      - formats/survey.md
  - Project:
      - benchmarks.md
      - contributing.md
