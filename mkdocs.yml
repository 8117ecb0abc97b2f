# `make docs` serves the manual. tests/docs/test_site.py builds it, and fails on a broken link or anchor.
site_name: faultsift
site_description: Find a model's faults, explain them and decide whether to ship, for the fewest labels.
strict: true

nav:
  - Home: README.md
  - Tutorials:
      - tutorials/rare-class.md
      - tutorials/judge.md
      - tutorials/detector.md
      - tutorials/weekly.md
  - Guides:
      - guides/installing.md
      - Get the outputs:
          - guides/capturing.md
          - guides/tasks.md
          - guides/graders.md
          - guides/detection.md
          - guides/transcripts.md
      - Find faults:
          - guides/ranking.md
          - guides/opinions.md
          - guides/labelling.md
          - guides/app.md
      - Explain and repair:
          - guides/explaining.md
          - guides/behaviour.md
          - guides/reports.md
          - guides/repair.md
      - Decide:
          - guides/metrics.md
          - guides/deciding.md
          - guides/carrying.md
      - Automate and extend:
          - guides/weekly.md
          - guides/pipeline.md
          - guides/extending.md
  - Papers:
      - papers/drt.md
      - papers/deeprank.md
      - papers/lstm.md
      - papers/structure.md
      - papers/coverage.md
      - papers/art.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/formats.md
      - reference/rankers.md
      - reference/sift.md
      - reference/statistics.md
      - reference/parameters.md
      - reference/data.md
      - reference/architecture.md
      - reference/glossary.md
      - Upgrading: CHANGELOG.md
  - Results:
      - results.md
      - estimates.md
      - performance.md

# Other pages link to these.
not_in_nav: |
  /results/
  /examples/
exclude_docs: "*.json"

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # or readers would fetch them from another host
  icon: {logo: material/filter-variant}
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: indigo}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: indigo}

extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.superfences
  - sane_lists
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # a git host's anchors

hooks: [scripts/manual.py]

plugins:
  - search:
      separator: '[\s\-.,:=()`]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_labels: false
            show_source: false
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
