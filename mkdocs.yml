site_name: ascendkit
site_description: Run, check and time Ascend NPU kernels on a laptop.
copyright: Apache-2.0. An independent project, not affiliated with or endorsed by Huawei.

theme:
  name: material
  font: false # Web fonts would be fetched from the network.
  features:
    - content.code.copy
    - content.tabs.link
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
extra_javascript:
  - assets/copy_commands.js
  - assets/figure_zoom.js
  - assets/name_search.js
  - assets/product_selector.js

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - tables
  - toc: {permalink: true}
  - pymdownx.details
  - pymdownx.highlight: {pygments_lang_class: true}
  - pymdownx.snippets: {base_path: ["."], check_paths: true, dedent_subsections: true}
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - tools.formulas:Formulas # Needs an editable install, or `python -m mkdocs`.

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
      - programming_guide/registers.md
      - programming_guide/library.md
      - programming_guide/tiling.md
      - programming_guide/cube.md
      - programming_guide/mixed_kernels.md
      - programming_guide/narrow_types.md
      - programming_guide/cpp.md
      - programming_guide/checking.md
      - programming_guide/continuous_integration.md
      - programming_guide/operator_tests.md
      - programming_guide/profiling.md
      - programming_guide/model_accuracy.md
      - programming_guide/real_device.md
      - Appendix:
          - programming_guide/appendix/glossary.md
          - programming_guide/appendix/language_limits.md
          - programming_guide/appendix/confusable_concepts.md
          - programming_guide/appendix/calibration.md
  - API Reference:
      - api/index.md
      - api/names.md
      - Kernels and scalars:
          - api/kernel/jit.md
          - api/kernel/block_numbering.md
          - api/kernel/range.md
          - api/kernel/scalars.md
          - api/kernel/scalar_functions.md
          - api/kernel/array.md
          - api/kernel/struct.md
          - api/kernel/property.md
          - api/kernel/init_soc_state.md
          - api/kernel/data_types.md
          - api/kernel/enumerations.md
      - Tensors and queues:
          - api/memory/global_tensor.md
          - api/memory/local_tensor.md
          - api/memory/element_access.md
          - api/memory/shape_info.md
          - api/memory/local_mem_allocator.md
          - api/memory/local_tensor_auto.md
          - api/memory/tpipe.md
          - api/memory/tque.md
          - api/memory/tbuf.md
          - api/memory/tbuf_pool.md
          - api/memory/caches.md
      - Copies:
          - api/copy/data_copy.md
          - api/copy/data_copy_pad.md
          - api/copy/atomics.md
      - Synchronisation:
          - api/sync/flags.md
          - api/sync/event_ids.md
          - api/sync/pipe_barrier.md
          - api/sync/cross_core_flags.md
          - api/sync/sync_all.md
          - api/sync/ib_set.md
      - Vector arithmetic:
          - api/vector/add.md
          - api/vector/sub.md
          - api/vector/mul.md
          - api/vector/div.md
          - api/vector/max.md
          - api/vector/min.md
          - api/vector/adds.md
          - api/vector/muls.md
          - api/vector/maxs.md
          - api/vector/mins.md
          - api/vector/abs.md
          - api/vector/exp.md
          - api/vector/ln.md
          - api/vector/sqrt.md
          - api/vector/rsqrt.md
          - api/vector/reciprocal.md
          - api/vector/relu.md
          - api/vector/leaky_relu.md
          - api/vector/add_relu.md
          - api/vector/sub_relu.md
          - api/vector/axpy.md
          - api/vector/mul_add_dst.md
          - api/vector/fused_mul_add.md
          - api/vector/fused_mul_add_relu.md
          - api/vector/bitwise_and.md
          - api/vector/bitwise_or.md
          - api/vector/bitwise_not.md
          - api/vector/shift_left.md
          - api/vector/shift_right.md
          - api/vector/repeat_params.md
          - api/vector/masks.md
      - Vector conversion and choice:
          - api/vector/cast.md
          - api/vector/mul_cast.md
          - api/vector/add_relu_cast.md
          - api/vector/sub_relu_cast.md
          - api/vector/add_deq_relu.md
          - api/vector/set_deq_scale.md
          - api/vector/compare.md
          - api/vector/compare_scalar.md
          - api/vector/compare_register.md
          - api/vector/select.md
      - Vector reductions:
          - api/vector/reduce.md
          - api/vector/whole_reduce.md
          - api/vector/block_reduce.md
          - api/vector/pair_reduce_sum.md
      - Vector fills and moves:
          - api/vector/duplicate.md
          - api/vector/create_vec_index.md
          - api/vector/brcb.md
          - api/vector/copy.md
          - api/vector/gather.md
          - api/vector/scatter.md
          - api/vector/gatherb.md
          - api/vector/gather_mask.md
          - api/vector/transpose.md
          - api/vector/trans_data_to_5hd.md
      - Cube:
          - api/cube/data_copy_nd2nz.md
          - api/cube/init_const_value.md
          - api/cube/load_data.md
          - api/cube/load_data_with_transpose.md
          - api/cube/mmad.md
          - api/cube/hf32.md
          - api/cube/fixpipe.md
          - api/cube/sparse.md
      - Matmul:
          - api/matmul/matmul.md
          - api/matmul/matmul_type.md
          - api/matmul/register_matmul.md
          - api/matmul/operands.md
          - api/matmul/shapes.md
          - api/matmul/iterate_all.md
          - api/matmul/iterate.md
          - api/matmul/iterate_batch.md
          - api/matmul/precision.md
      - Matmul tiling and templates:
          - api/matmul/tcube_tiling.md
          - api/matmul/host_tiling.md
          - api/matmul/matmul_config.md
      - High-level functions:
          - api/adv/math.md
          - api/adv/softmax.md
          - api/adv/rmsnorm.md
          - api/adv/quant.md
      - Debugging:
          - api/debug/printf.md
          - api/debug/dump_tensor.md
          - api/debug/trap.md
      - Building blocks:
          - api/blocks/gemm.md
          - api/blocks/operands.md
          - api/blocks/rows.md
          - api/blocks/handoffs.md
          - api/blocks/triangular.md
          - api/blocks/panel.md
          - api/blocks/expansion.md
      - Host:
          - api/host/device.md
          - api/host/set_platform.md
          - api/host/streams.md
          - api/host/tune.md
          - api/host/sparse.md
      - Tiling plans:
          - api/host/plan_elementwise.md
          - api/host/plan_matmul.md
          - api/host/plan_spmm.md
          - api/host/solver_plans.md
          - api/host/task_graphs.md
  - Operator Practice:
      - operator_practice/index.md
      - operator_practice/add_tiling.md
      - operator_practice/double_buffering.md
      - operator_practice/bank_conflicts.md
      - operator_practice/rms_norm.md
      - operator_practice/gemm.md
      - operator_practice/fused_matmul.md
      - operator_practice/ibshare.md
      - operator_practice/attention.md
      - operator_practice/trsm.md
      - operator_practice/getrf.md
      - operator_practice/solver_scheduling.md
      - operator_practice/sparse.md
      - Appendix:
          - operator_practice/appendix/gemm_figures.md
          - operator_practice/appendix/solver_bounds.md
          - operator_practice/appendix/sparse_figures.md
      - Complete sources:
          - add: source/add.md
          - rms_norm: source/rms_norm.md
          - gemm: source/gemm.md
          - matmul_leakyrelu: source/matmul_leakyrelu.md
          - matmul_ibshare: source/matmul_ibshare.md
          - attention: source/attention.md
          - trsm: source/trsm.md
          - getrf: source/getrf.md
          - solve: source/solve.md
          - spmm: source/spmm.md
          - blocks: source/blocks.md
  - Migration:
      - migration/index.md
      - migration/changes.md
      - migration/api_compatibility.md
      - migration/build_options.md
      - migration/verification.md
      - migration/sparse_example.md
      - migration/register_example.md
  - Tools:
      - reference/ascendkit_command.md
      - doclint:
          - doclint/index.md
          - doclint/rules.md
          - doclint/source.md
          - doclint/settings.md
          - doclint/formats.md
          - doclint/measurements.md
          - doclint/examples.md
      - reference/doclint_command.md
      - reference/performance.md
      - reference/conformance.md
      - reference/architecture.md
      - reference/declaring_cpp.md
