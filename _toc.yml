format: jb-book
root: book/index
parts:
  - caption: Start
    chapters:
      - file: book/article
      - file: book/verdicts
      - file: book/figures
      - file: book/protocol
      - file: book/errata
      - file: book/rerun
  - caption: Background
    chapters:
      - file: book/background/fuzzy
      - file: book/background/ants
      - file: book/background/genes
      - file: book/background/efficiency
  - caption: First paper
    chapters:
      - file: notebooks/takagi-sugeno
      - file: notebooks/cacs
      - file: notebooks/cacs-against-sga
      - file: notebooks/detective
      - file: notebooks/open-choices
  - caption: Second paper
    chapters:
      - file: notebooks/landsat
      - file: notebooks/population-models
      - file: notebooks/heat
      - file: notebooks/sat
      - file: notebooks/efficiency
  - caption: Beyond the papers
    chapters:
      - file: notebooks/rivals
      - file: notebooks/memetic
      - file: notebooks/local-search
      - file: notebooks/regressor
      - file: notebooks/classifier
      - file: notebooks/own-data
      - file: notebooks/tank
  - caption: Teaching
    chapters:
      - file: book/teaching/index
      - file: book/teaching/lecture-1-inference
      - file: notebooks/lab-1-inference
      - file: book/teaching/lecture-2-tuning
      - file: notebooks/lab-2-tuning
      - file: book/teaching/lecture-3-rules
      - file: notebooks/lab-3-rules
      - file: book/teaching/lecture-4-parallel
      - file: notebooks/lab-4-parallel
      - file: notebooks/illustrations
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/reference/commands
      - file: book/reference/own-data
      - file: book/reference/models
      - file: book/reference/clusters
      - file: book/reference/api
      - file: book/reference/chapters
      - file: book/reference/benchmarks
      - file: data/README
      - file: book/reference/provenance
      - file: book/bibliography
