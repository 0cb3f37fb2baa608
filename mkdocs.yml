site_name: evenhand
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # it would load from another host
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_source: false
            show_root_toc_entry: false
            show_if_no_docstring: true
            separate_signature: true
            heading_level: 2
nav:
  - index.md
  - Tutorials:
      - tutorials/organiser.md
      - tutorials/participant.md
      - tutorials/hospital.md
      - tutorials/chair.md
      - coming-from.md
  - Guides:
      - guides/ranking.md
      - guides/subgroups.md
      - guides/validation.md
      - guides/audit.md
      - guides/draft.md
      - guides/scoring.md
      - guides/detection.md
      - guides/protocols.md
      - guides/metrics.md
      - guides/text.md
      - guides/extraction.md
      - guides/survey.md
      - guides/app.md
      - guides/platforms.md
      - guides/publishing.md
  - Methods:
      - methods/ranking.md
      - methods/subgroups.md
      - methods/validation.md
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
      - formats/validation.md
      - formats/audit.md
      - formats/scoring.md
      - formats/objects.md
      - formats/extraction.md
      - formats/survey.md
  - api.md
  - Project:
      - benchmarks.md
      - contributing.md
