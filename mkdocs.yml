site_name: stm
site_description: Who carries multi-drug-resistant bacteria in a hospital
site_dir: build/site
use_directory_urls: false  # So that the pages also open from a disk.
theme:
  font: false  # The pages fetch nothing.
  features: [navigation.sections, content.code.copy]
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.snippets: {check_paths: true}
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
nav:
  - index.md
  - Guide: [screening.md, spread.md, studies.md, python.md]
  - Reference:
      - commands.md
      - data.md
      - checks.md
      - resistance.md
      - methods.md
      - transmission.md
      - pretrained.md
      - evaluation.md
      - explain.md
      - mimic.md
      - simulator.md
      - api.md
  - Evidence: [benchmark.md, accuracy.md, results.md, validation.md, speed.md]
  - glossary.md
  - contributing.md
  - changelog.md
