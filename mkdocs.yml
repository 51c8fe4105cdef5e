site_name: trodden
site_dir: build/manual
# scripts/manual.py fills it from docs/.
docs_dir: build/manual-sources
theme:
  font: false
  palette: { primary: teal }
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [manual.css]
# The pages open from the disk, with no server.
use_directory_urls: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [app]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            show_labels: false
            show_attribute_values: false
            show_if_no_docstring: true
            separate_signature: true
            show_signature_annotations: true
            members_order: source
            filters: ["!^_"]
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }
nav:
  - index.md
  - walkthrough.md
  - Segments:
      - repair.md
      - batches.md
      - segments.md
      - efforts.md
      - suggestions.md
  - Recordings:
      - activities.md
      - files.md
      - imports.md
      - recordings.md
  - Maps:
      - matching.md
      - networks.md
      - coverage.md
      - maps.md
  - Data science:
      - tables.md
      - tutorials/road-speeds.md
      - tutorials/stays-and-legs.md
      - modes.md
      - drivers.md
      - shapes.md
      - dtw.md
      - analysis.md
  - Host apps:
      - hosts.md
      - api.md
      - webhooks.md
      - privacy.md
  - Running it:
      - admin.md
      - deployment.md
      - settings.md
      - scale.md
  - Reference:
      - reference/python.md
      - reference/http.md
      - reference/commands.md
      - errors.md
      - limits.md
  - The project:
      - figures.md
      - reference/measurements.md
      - benchmarks.md
      - changelog.md
      - architecture.md
