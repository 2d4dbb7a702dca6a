site_name: ascendkit
site_description: Run, check and time Ascend NPU kernels on a laptop.
copyright: Apache-2.0. An independent project, not affiliated with or endorsed by Huawei.

theme:
  name: material
  font: false # Web fonts would be fetched from the network.
  features:
    - content.code.copy
    - navigation.footer
    - navigation.indexes
    - navigation.tabs
    - navigation.top
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: teal
      accent: deep orange
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: teal
      accent: deep orange
      toggle: {icon: material/weather-sunny, name: Switch to light mode}

extra_css: [assets/site.css]
extra_javascript: [assets/product_selector.js]

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - tables
  - toc: {permalink: true}
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.snippets: {base_path: ["."], check_paths: true, dedent_subsections: true}
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - Home: index.md
  - Getting Started:
      - getting_started/index.md
      - getting_started/install.md
      - getting_started/hello_world.md
      - getting_started/first_operator.md
      - getting_started/first_race.md
      - getting_started/first_profile.md
  - Programming Guide:
      - programming_guide/index.md
      - programming_guide/hardware.md
      - programming_guide/spmd.md
      - programming_guide/memory.md
      - programming_guide/pipes_and_sync.md
      - programming_guide/queues.md
      - programming_guide/vector.md
      - programming_guide/tiling.md
      - programming_guide/cube.md
      - programming_guide/mixed_kernels.md
      - programming_guide/checking.md
      - programming_guide/profiling.md
      - programming_guide/model_accuracy.md
      - programming_guide/real_device.md
      - Appendix:
          - programming_guide/appendix/glossary.md
          - programming_guide/appendix/language_limits.md
          - programming_guide/appendix/confusable_concepts.md
  - API Reference:
      - api/index.md
  - Operator Practice:
      - operator_practice/index.md
      - operator_practice/add_tiling.md
      - operator_practice/double_buffering.md
      - operator_practice/bank_conflicts.md
      - operator_practice/gemm.md
      - operator_practice/fused_matmul.md
      - operator_practice/ibshare.md
      - operator_practice/trsm.md
      - operator_practice/getrf.md
      - operator_practice/solver_scheduling.md
      - operator_practice/sparse.md
  - Migration:
      - migration/index.md
      - migration/changes.md
      - migration/api_compatibility.md
      - migration/build_options.md
      - migration/verification.md
      - migration/sparse_example.md
  - Tools:
      - reference/ascendkit_command.md
      - doclint:
          - doclint/index.md
          - doclint/rules.md
          - doclint/settings.md
          - doclint/formats.md
          - doclint/measurements.md
          - doclint/examples.md
      - reference/doclint_command.md
      - reference/performance.md
      - reference/conformance.md
      - reference/architecture.md
