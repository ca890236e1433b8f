<abi-corpus version='2.1' soname='libplait.so.0'>
  <elf-function-symbols>
    <elf-symbol name='plait_abort' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_accept' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_allgather' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_allgatherv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_alloc' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_allreduce' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_allreduce_many' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_alltoall' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_alltoallv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_ask' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_barrier' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_broadcast' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_config_create' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_config_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_config_set' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_config_set_allgather' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_config_set_store' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_connect' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_counter_name' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_deregister' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_export_counters' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_finalize' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_find_jobs' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_gather' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_gatherv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_gpu_deregister' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_gpu_register' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_admit' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_counter' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_create' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_set_scale' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_set_timeout' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_shrink' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_speeds' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_group_split' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_init' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_inspect' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_join' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_last_algorithm' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_last_error' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_listen' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_listener_close' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_samples' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_sent' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_solve' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_transfer' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_plan_value' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_create' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_compute' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_discarding' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_error_term' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_error_weight' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_link' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_objective' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_problem_set_samples' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_process_counter' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_rank' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_recv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_reduce' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_reduce_scatter' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_reduce_scatterv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_register' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_register_dmabuf' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_scatter' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_scatterv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_send' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_set_log_sink' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_average' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_compute_cost' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_create' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_free' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_link' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_move' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_plan' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_samples' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_set_compute' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_set_discarding' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_set_error' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_set_link' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_step' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_steps' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_sharer_value' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_size' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_abort' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_close' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_flush' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_order_writes' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_recv' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_recv_gpu' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_send' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_stream_send_gpu' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_test' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_try_accept' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_type_size' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_version' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='plait_wait' version='PLAIT_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='error.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <function-decl name='plait_last_error' mangled-name='plait_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_last_error@@PLAIT_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='log.c' language='LANG_C11'>
    <enum-decl name='plait_log_level' id='38a7420e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_LOG_ERROR' value='0'/>
      <enumerator name='PLAIT_LOG_WARN' value='1'/>
      <enumerator name='PLAIT_LOG_INFO' value='2'/>
      <enumerator name='PLAIT_LOG_DEBUG' value='3'/>
    </enum-decl>
    <typedef-decl name='plait_log_fn' type-id='77b838da' id='19fb3010'/>
    <typedef-decl name='plait_log_level' type-id='38a7420e' id='05c941f2'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <pointer-type-def type-id='19fb3010' size-in-bits='64' id='18ee62c1'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='plait_set_log_sink' mangled-name='plait_set_log_sink' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_set_log_sink@@PLAIT_0.1'>
      <parameter type-id='18ee62c1' name='sink'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='77b838da'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='05c941f2'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='types.c' language='LANG_C11'>
    <enum-decl name='plait_type' id='52ca168f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_I8' value='0'/>
      <enumerator name='PLAIT_U8' value='1'/>
      <enumerator name='PLAIT_I32' value='2'/>
      <enumerator name='PLAIT_U32' value='3'/>
      <enumerator name='PLAIT_I64' value='4'/>
      <enumerator name='PLAIT_U64' value='5'/>
      <enumerator name='PLAIT_F16' value='6'/>
      <enumerator name='PLAIT_BF16' value='7'/>
      <enumerator name='PLAIT_F32' value='8'/>
      <enumerator name='PLAIT_F64' value='9'/>
    </enum-decl>
    <typedef-decl name='plait_type' type-id='52ca168f' id='bccd0153'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <function-decl name='plait_type_size' mangled-name='plait_type_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_type_size@@PLAIT_0.1'>
      <parameter type-id='bccd0153' name='type'/>
      <return type-id='b59d7dce'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='buckets.c' language='LANG_C11'>
    <enum-decl name='plait_op' id='1d568388'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_SUM' value='0'/>
      <enumerator name='PLAIT_PROD' value='1'/>
      <enumerator name='PLAIT_MIN' value='2'/>
      <enumerator name='PLAIT_MAX' value='3'/>
      <enumerator name='PLAIT_AVG' value='4'/>
      <enumerator name='PLAIT_BAND' value='5'/>
      <enumerator name='PLAIT_BOR' value='6'/>
      <enumerator name='PLAIT_BXOR' value='7'/>
      <enumerator name='PLAIT_SCALED_SUM' value='8'/>
    </enum-decl>
    <enum-decl name='plait_status' id='ca877821'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_OK' value='0'/>
      <enumerator name='PLAIT_ERROR_ARGUMENT' value='1'/>
      <enumerator name='PLAIT_ERROR_RESOURCE' value='2'/>
      <enumerator name='PLAIT_ERROR_DEVICE' value='3'/>
      <enumerator name='PLAIT_ERROR_SYSTEM' value='4'/>
      <enumerator name='PLAIT_ERROR_MISMATCH' value='5'/>
      <enumerator name='PLAIT_ERROR_PEER' value='6'/>
      <enumerator name='PLAIT_ERROR_TIMEOUT' value='7'/>
      <enumerator name='PLAIT_ERROR_FORKED' value='8'/>
      <enumerator name='PLAIT_ERROR_ABORTED' value='9'/>
    </enum-decl>
    <class-decl name='plait_buffer' size-in-bits='192' is-struct='yes' visibility='default' id='b87ecb30'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='send' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='recv' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='plait_buffer' type-id='b87ecb30' id='e4e5fde1'/>
    <typedef-decl name='plait_group' type-id='261efc59' id='d2995502'/>
    <typedef-decl name='plait_op' type-id='1d568388' id='f8bd2dd4'/>
    <typedef-decl name='plait_request' type-id='9fc4b66b' id='4ec41674'/>
    <typedef-decl name='plait_status' type-id='ca877821' id='11aabdbd'/>
    <qualified-type-def type-id='e4e5fde1' const='yes' id='b4ebd651'/>
    <pointer-type-def type-id='b4ebd651' size-in-bits='64' id='4a42a3a1'/>
    <pointer-type-def type-id='d2995502' size-in-bits='64' id='9b918411'/>
    <pointer-type-def type-id='4ec41674' size-in-bits='64' id='5f8e2c2b'/>
    <pointer-type-def type-id='5f8e2c2b' size-in-bits='64' id='6dcf4593'/>
    <function-decl name='plait_allreduce_many' mangled-name='plait_allreduce_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_allreduce_many@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='4a42a3a1' name='buffers'/>
      <parameter type-id='b59d7dce' name='buffer_count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='f8bd2dd4' name='op'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <class-decl name='plait_request' is-struct='yes' visibility='default' is-declaration-only='yes' id='9fc4b66b'/>
    <class-decl name='plait_group' is-struct='yes' visibility='default' is-declaration-only='yes' id='261efc59'/>
  </abi-instr>
  <abi-instr address-size='64' path='collectives.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <function-decl name='plait_allreduce' mangled-name='plait_allreduce' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_allreduce@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='f8bd2dd4' name='op'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_reduce' mangled-name='plait_reduce' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_reduce@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='f8bd2dd4' name='op'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_reduce_scatter' mangled-name='plait_reduce_scatter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_reduce_scatter@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count_per_rank'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='f8bd2dd4' name='op'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_broadcast' mangled-name='plait_broadcast' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_broadcast@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_allgather' mangled-name='plait_allgather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_allgather@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count_per_rank'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_gather' mangled-name='plait_gather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_gather@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count_per_rank'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_scatter' mangled-name='plait_scatter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_scatter@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count_per_rank'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_alltoall' mangled-name='plait_alltoall' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_alltoall@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='count_per_rank'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_barrier' mangled-name='plait_barrier' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_barrier@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_group_set_scale' mangled-name='plait_group_set_scale' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_set_scale@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='a0eb0f08' name='scale'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_last_algorithm' mangled-name='plait_last_algorithm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_last_algorithm@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='config.c' language='LANG_C11'>
    <typedef-decl name='plait_allgather_fn' type-id='e931da40' id='a6d09412'/>
    <typedef-decl name='plait_config' type-id='21888160' id='0b257139'/>
    <typedef-decl name='plait_store_get_fn' type-id='e6e3941e' id='af707cd8'/>
    <typedef-decl name='plait_store_set_fn' type-id='b437ec91' id='76d3ef8c'/>
    <pointer-type-def type-id='a6d09412' size-in-bits='64' id='4e05d7c7'/>
    <pointer-type-def type-id='0b257139' size-in-bits='64' id='c4ae41b6'/>
    <pointer-type-def type-id='c4ae41b6' size-in-bits='64' id='3a514894'/>
    <pointer-type-def type-id='af707cd8' size-in-bits='64' id='62a339e9'/>
    <pointer-type-def type-id='76d3ef8c' size-in-bits='64' id='5f3c16b5'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <class-decl name='plait_config' is-struct='yes' visibility='default' is-declaration-only='yes' id='21888160'/>
    <function-decl name='plait_version' mangled-name='plait_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_version@@PLAIT_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='plait_config_create' mangled-name='plait_config_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_config_create@@PLAIT_0.1'>
      <parameter type-id='3a514894' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_config_set' mangled-name='plait_config_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_config_set@@PLAIT_0.1'>
      <parameter type-id='c4ae41b6' name='config'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='value'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_config_set_store' mangled-name='plait_config_set_store' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_config_set_store@@PLAIT_0.1'>
      <parameter type-id='c4ae41b6' name='config'/>
      <parameter type-id='95e97e5e' name='rank'/>
      <parameter type-id='95e97e5e' name='size'/>
      <parameter type-id='5f3c16b5' name='set'/>
      <parameter type-id='62a339e9' name='get'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_config_set_allgather' mangled-name='plait_config_set_allgather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_config_set_allgather@@PLAIT_0.1'>
      <parameter type-id='c4ae41b6' name='config'/>
      <parameter type-id='95e97e5e' name='rank'/>
      <parameter type-id='95e97e5e' name='size'/>
      <parameter type-id='4e05d7c7' name='allgather'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_config_free' mangled-name='plait_config_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_config_free@@PLAIT_0.1'>
      <parameter type-id='c4ae41b6' name='config'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='b437ec91'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='11aabdbd'/>
    </function-type>
    <function-type size-in-bits='64' id='e6e3941e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='11aabdbd'/>
    </function-type>
    <function-type size-in-bits='64' id='e931da40'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='11aabdbd'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='counters.c' language='LANG_C11'>
    <enum-decl name='plait_format' id='ee5425c0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_FORMAT_JSON' value='0'/>
      <enumerator name='PLAIT_FORMAT_PROMETHEUS' value='1'/>
    </enum-decl>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='plait_format' type-id='ee5425c0' id='a34e5b74'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='26a90f95' size-in-bits='64' id='9b23c9ad'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <function-decl name='plait_counter_name' mangled-name='plait_counter_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_counter_name@@PLAIT_0.1'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='plait_process_counter' mangled-name='plait_process_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_process_counter@@PLAIT_0.1'>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='5d6479ae' name='value'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_export_counters' mangled-name='plait_export_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_export_counters@@PLAIT_0.1'>
      <parameter type-id='a34e5b74' name='format'/>
      <parameter type-id='9b23c9ad' name='text'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_group_counter' mangled-name='plait_group_counter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_counter@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='5d6479ae' name='value'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='flush.c' language='LANG_C11'>
    <typedef-decl name='plait_gpu_memory' type-id='1970537a' id='2551ea9f'/>
    <typedef-decl name='plait_stream' type-id='e5148596' id='6a3f6a63'/>
    <qualified-type-def type-id='2551ea9f' const='yes' id='7d63072f'/>
    <pointer-type-def type-id='7d63072f' size-in-bits='64' id='67e40cdf'/>
    <pointer-type-def type-id='6a3f6a63' size-in-bits='64' id='75f97f4c'/>
    <class-decl name='plait_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='e5148596'/>
    <function-decl name='plait_stream_flush' mangled-name='plait_stream_flush' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_flush@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <parameter type-id='67e40cdf' name='memory'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <class-decl name='plait_gpu_memory' is-struct='yes' visibility='default' is-declaration-only='yes' id='1970537a'/>
  </abi-instr>
  <abi-instr address-size='64' path='groups.c' language='LANG_C11'>
    <qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
    <pointer-type-def type-id='2448a865' size-in-bits='64' id='6d60f45d'/>
    <qualified-type-def type-id='0b257139' const='yes' id='83b8e529'/>
    <pointer-type-def type-id='83b8e529' size-in-bits='64' id='5f1083b9'/>
    <qualified-type-def type-id='d2995502' const='yes' id='ecdeeb32'/>
    <pointer-type-def type-id='ecdeeb32' size-in-bits='64' id='faec16c8'/>
    <pointer-type-def type-id='9b918411' size-in-bits='64' id='211328e1'/>
    <function-decl name='plait_group_free' mangled-name='plait_group_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_free@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_rank' mangled-name='plait_rank' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_rank@@PLAIT_0.1'>
      <parameter type-id='faec16c8' name='group'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='plait_size' mangled-name='plait_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_size@@PLAIT_0.1'>
      <parameter type-id='faec16c8' name='group'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='plait_group_split' mangled-name='plait_group_split' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_split@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='parent'/>
      <parameter type-id='95e97e5e' name='color'/>
      <parameter type-id='95e97e5e' name='key'/>
      <parameter type-id='211328e1' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_group_create' mangled-name='plait_group_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_create@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='parent'/>
      <parameter type-id='6d60f45d' name='ranks'/>
      <parameter type-id='95e97e5e' name='count'/>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='211328e1' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='init.c' language='LANG_C11'>
    <function-decl name='plait_init' mangled-name='plait_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_init@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='211328e1' name='world'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_finalize' mangled-name='plait_finalize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_finalize@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='world'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='inspect.c' language='LANG_C11'>
    <typedef-decl name='plait_fact_fn' type-id='71c881b0' id='f0b4c2c2'/>
    <pointer-type-def type-id='f0b4c2c2' size-in-bits='64' id='97709231'/>
    <function-decl name='plait_inspect' mangled-name='plait_inspect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_inspect@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='97709231' name='report'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-type size-in-bits='64' id='71c881b0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='joining.c' language='LANG_C11'>
    <class-decl name='plait_address' size-in-bits='896' is-struct='yes' visibility='default' id='ea425bce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bytes' type-id='b604cb74' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='plait_address' type-id='ea425bce' id='e7b52e89'/>
    <typedef-decl name='plait_listener' type-id='507e2f9a' id='b277e7d3'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <array-type-def dimensions='1' type-id='002ac4a6' size-in-bits='896' id='b604cb74'>
      <subrange length='112' type-id='f0981eeb' id='17c6c021'/>
    </array-type-def>
    <qualified-type-def type-id='e7b52e89' const='yes' id='bf8dc3b9'/>
    <pointer-type-def type-id='bf8dc3b9' size-in-bits='64' id='1f2ae069'/>
    <pointer-type-def type-id='b277e7d3' size-in-bits='64' id='a3ba3d88'/>
    <class-decl name='plait_listener' is-struct='yes' visibility='default' is-declaration-only='yes' id='507e2f9a'/>
    <function-decl name='plait_join' mangled-name='plait_join' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_join@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='1f2ae069' name='address'/>
      <parameter type-id='211328e1' name='world'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_group_admit' mangled-name='plait_group_admit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_admit@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='95e97e5e' name='sponsor'/>
      <parameter type-id='a3ba3d88' name='listener'/>
      <parameter type-id='211328e1' name='next'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='memory.c' language='LANG_C11'>
    <pointer-type-def type-id='2551ea9f' size-in-bits='64' id='c9ccc2c8'/>
    <pointer-type-def type-id='c9ccc2c8' size-in-bits='64' id='8f56c9c6'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <function-decl name='plait_alloc' mangled-name='plait_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_alloc@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='63e171df' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_register' mangled-name='plait_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_register@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='memory'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_register_dmabuf' mangled-name='plait_register_dmabuf' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_register_dmabuf@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='memory'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='9c313c2d' name='offset'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_gpu_register' mangled-name='plait_gpu_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_gpu_register@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='memory'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='fd'/>
      <parameter type-id='9c313c2d' name='offset'/>
      <parameter type-id='8f56c9c6' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_gpu_deregister' mangled-name='plait_gpu_deregister' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_gpu_deregister@@PLAIT_0.1'>
      <parameter type-id='c9ccc2c8' name='memory'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_free' mangled-name='plait_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_free@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='memory'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_deregister' mangled-name='plait_deregister' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_deregister@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='memory'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='messages.c' language='LANG_C11'>
    <class-decl name='plait_envelope' size-in-bits='128' is-struct='yes' visibility='default' id='d11d3b5e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='source' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tag' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='plait_envelope' type-id='d11d3b5e' id='6940e567'/>
    <pointer-type-def type-id='6940e567' size-in-bits='64' id='df04d4b4'/>
    <function-decl name='plait_send' mangled-name='plait_send' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_send@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='destination'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_recv' mangled-name='plait_recv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_recv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='source'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='df04d4b4' name='envelope'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='plans.c' language='LANG_C11'>
    <enum-decl name='plait_error_term' id='f9f19aea'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_TERM_LINEAR' value='0'/>
      <enumerator name='PLAIT_TERM_CONVEX' value='1'/>
    </enum-decl>
    <enum-decl name='plait_objective' id='24bf3e72'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_LEAST_COST' value='0'/>
      <enumerator name='PLAIT_SHORTEST_STEP' value='1'/>
    </enum-decl>
    <enum-decl name='plait_plan_count' id='1d49ae3c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_SAMPLES_KEPT' value='0'/>
      <enumerator name='PLAIT_SAMPLES_SENT' value='1'/>
      <enumerator name='PLAIT_SAMPLES_DISCARDED' value='2'/>
      <enumerator name='PLAIT_SAMPLES_RECEIVED' value='3'/>
      <enumerator name='PLAIT_SAMPLES_PROCESSED' value='4'/>
    </enum-decl>
    <enum-decl name='plait_plan_figure' id='7bed7b11'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PLAIT_COST_TOTAL' value='0'/>
      <enumerator name='PLAIT_COST_COMPUTE' value='1'/>
      <enumerator name='PLAIT_COST_LINKS' value='2'/>
      <enumerator name='PLAIT_COST_ERROR' value='3'/>
      <enumerator name='PLAIT_STEP_TIME' value='4'/>
    </enum-decl>
    <typedef-decl name='plait_error_term' type-id='f9f19aea' id='e65f929e'/>
    <typedef-decl name='plait_objective' type-id='24bf3e72' id='d8068846'/>
    <typedef-decl name='plait_plan' type-id='6c51f52d' id='892bec24'/>
    <typedef-decl name='plait_plan_count' type-id='1d49ae3c' id='50304318'/>
    <typedef-decl name='plait_plan_figure' type-id='7bed7b11' id='378335e5'/>
    <typedef-decl name='plait_problem' type-id='bed01acd' id='132675ca'/>
    <qualified-type-def type-id='892bec24' const='yes' id='a1f11a34'/>
    <pointer-type-def type-id='a1f11a34' size-in-bits='64' id='0c8c1d3a'/>
    <qualified-type-def type-id='132675ca' const='yes' id='37c94a5a'/>
    <pointer-type-def type-id='37c94a5a' size-in-bits='64' id='41e02e50'/>
    <pointer-type-def type-id='892bec24' size-in-bits='64' id='c9e28d8d'/>
    <pointer-type-def type-id='c9e28d8d' size-in-bits='64' id='76a4fde5'/>
    <pointer-type-def type-id='132675ca' size-in-bits='64' id='d528a74d'/>
    <pointer-type-def type-id='d528a74d' size-in-bits='64' id='f5ff8725'/>
    <class-decl name='plait_problem' is-struct='yes' visibility='default' is-declaration-only='yes' id='bed01acd'/>
    <class-decl name='plait_plan' is-struct='yes' visibility='default' is-declaration-only='yes' id='6c51f52d'/>
    <function-decl name='plait_problem_create' mangled-name='plait_problem_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_create@@PLAIT_0.1'>
      <parameter type-id='95e97e5e' name='devices'/>
      <parameter type-id='95e97e5e' name='slots'/>
      <parameter type-id='f5ff8725' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_objective' mangled-name='plait_problem_set_objective' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_objective@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='d8068846' name='objective'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_error_term' mangled-name='plait_problem_set_error_term' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_error_term@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='e65f929e' name='term'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_discarding' mangled-name='plait_problem_set_discarding' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_discarding@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='95e97e5e' name='allowed'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_samples' mangled-name='plait_problem_set_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_samples@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='95e97e5e' name='device'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='9c313c2d' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_compute' mangled-name='plait_problem_set_compute' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_compute@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='95e97e5e' name='device'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='a0eb0f08' name='cost'/>
      <parameter type-id='9c313c2d' name='capacity'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_error_weight' mangled-name='plait_problem_set_error_weight' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_error_weight@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='95e97e5e' name='device'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='a0eb0f08' name='weight'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_set_link' mangled-name='plait_problem_set_link' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_set_link@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <parameter type-id='95e97e5e' name='from'/>
      <parameter type-id='95e97e5e' name='to'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='a0eb0f08' name='cost'/>
      <parameter type-id='9c313c2d' name='capacity'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_problem_free' mangled-name='plait_problem_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_problem_free@@PLAIT_0.1'>
      <parameter type-id='d528a74d' name='problem'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='plait_plan_solve' mangled-name='plait_plan_solve' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_solve@@PLAIT_0.1'>
      <parameter type-id='41e02e50' name='problem'/>
      <parameter type-id='76a4fde5' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_plan_free' mangled-name='plait_plan_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_free@@PLAIT_0.1'>
      <parameter type-id='c9e28d8d' name='plan'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='plait_plan_samples' mangled-name='plait_plan_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_samples@@PLAIT_0.1'>
      <parameter type-id='0c8c1d3a' name='plan'/>
      <parameter type-id='95e97e5e' name='device'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='50304318' name='count'/>
      <parameter type-id='5d6479ae' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_plan_sent' mangled-name='plait_plan_sent' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_sent@@PLAIT_0.1'>
      <parameter type-id='0c8c1d3a' name='plan'/>
      <parameter type-id='95e97e5e' name='from'/>
      <parameter type-id='95e97e5e' name='to'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='5d6479ae' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_plan_transfer' mangled-name='plait_plan_transfer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_transfer@@PLAIT_0.1'>
      <parameter type-id='0c8c1d3a' name='plan'/>
      <parameter type-id='95e97e5e' name='from'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='b59d7dce' name='index'/>
      <parameter type-id='7292109c' name='to'/>
      <parameter type-id='5d6479ae' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_plan_value' mangled-name='plait_plan_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_plan_value@@PLAIT_0.1'>
      <parameter type-id='0c8c1d3a' name='plan'/>
      <parameter type-id='95e97e5e' name='slot'/>
      <parameter type-id='378335e5' name='figure'/>
      <parameter type-id='7408d286' name='value'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='recovery.c' language='LANG_C11'>
    <function-decl name='plait_abort' mangled-name='plait_abort' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_abort@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_group_shrink' mangled-name='plait_group_shrink' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_shrink@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='broken'/>
      <parameter type-id='211328e1' name='survivors'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='requests.c' language='LANG_C11'>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <function-decl name='plait_wait' mangled-name='plait_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_wait@@PLAIT_0.1'>
      <parameter type-id='5f8e2c2b' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_test' mangled-name='plait_test' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_test@@PLAIT_0.1'>
      <parameter type-id='5f8e2c2b' name='request'/>
      <parameter type-id='7292109c' name='done'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='average.c' language='LANG_C11'>
    <typedef-decl name='plait_sharer' type-id='cc56abad' id='332d9c10'/>
    <pointer-type-def type-id='332d9c10' size-in-bits='64' id='947cf1bd'/>
    <function-decl name='plait_sharer_average' mangled-name='plait_sharer_average' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_average@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='model'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_step' mangled-name='plait_sharer_step' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_step@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='b59d7dce' name='processed'/>
      <parameter type-id='eaa32e2f' name='model'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='bccd0153' name='type'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <class-decl name='plait_sharer' is-struct='yes' visibility='default' is-declaration-only='yes' id='cc56abad'/>
  </abi-instr>
  <abi-instr address-size='64' path='move.c' language='LANG_C11'>
    <function-decl name='plait_sharer_move' mangled-name='plait_sharer_move' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_move@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='samples'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='eaa32e2f' name='batch'/>
      <parameter type-id='b59d7dce' name='room'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='planning.c' language='LANG_C11'>
    <function-decl name='plait_sharer_plan' mangled-name='plait_sharer_plan' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_plan@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='d8068846' name='objective'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='78c01427' name='batch_count'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='readings.c' language='LANG_C11'>
    <qualified-type-def type-id='332d9c10' const='yes' id='e575a720'/>
    <pointer-type-def type-id='e575a720' size-in-bits='64' id='4235f4be'/>
    <function-decl name='plait_sharer_steps' mangled-name='plait_sharer_steps' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_steps@@PLAIT_0.1'>
      <parameter type-id='4235f4be' name='sharer'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='plait_sharer_samples' mangled-name='plait_sharer_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_samples@@PLAIT_0.1'>
      <parameter type-id='4235f4be' name='sharer'/>
      <parameter type-id='50304318' name='count'/>
      <parameter type-id='5d6479ae' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_value' mangled-name='plait_sharer_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_value@@PLAIT_0.1'>
      <parameter type-id='4235f4be' name='sharer'/>
      <parameter type-id='378335e5' name='figure'/>
      <parameter type-id='7408d286' name='value'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_compute_cost' mangled-name='plait_sharer_compute_cost' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_compute_cost@@PLAIT_0.1'>
      <parameter type-id='4235f4be' name='sharer'/>
      <parameter type-id='7408d286' name='cost'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_link' mangled-name='plait_sharer_link' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_link@@PLAIT_0.1'>
      <parameter type-id='4235f4be' name='sharer'/>
      <parameter type-id='95e97e5e' name='to'/>
      <parameter type-id='7408d286' name='cost'/>
      <parameter type-id='5d6479ae' name='samples'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='sharer.c' language='LANG_C11'>
    <pointer-type-def type-id='947cf1bd' size-in-bits='64' id='57b050b5'/>
    <function-decl name='plait_sharer_create' mangled-name='plait_sharer_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_create@@PLAIT_0.1'>
      <parameter type-id='b59d7dce' name='sample_bytes'/>
      <parameter type-id='95e97e5e' name='period'/>
      <parameter type-id='57b050b5' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_free' mangled-name='plait_sharer_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_free@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='plait_sharer_set_compute' mangled-name='plait_sharer_set_compute' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_set_compute@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='a0eb0f08' name='cost'/>
      <parameter type-id='9c313c2d' name='capacity'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_set_link' mangled-name='plait_sharer_set_link' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_set_link@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='faec16c8' name='group'/>
      <parameter type-id='95e97e5e' name='to'/>
      <parameter type-id='a0eb0f08' name='cost'/>
      <parameter type-id='9c313c2d' name='capacity'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_set_error' mangled-name='plait_sharer_set_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_set_error@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='e65f929e' name='term'/>
      <parameter type-id='a0eb0f08' name='weight'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_sharer_set_discarding' mangled-name='plait_sharer_set_discarding' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_sharer_set_discarding@@PLAIT_0.1'>
      <parameter type-id='947cf1bd' name='sharer'/>
      <parameter type-id='95e97e5e' name='allowed'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='speeds.c' language='LANG_C11'>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <function-decl name='plait_group_speeds' mangled-name='plait_group_speeds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_speeds@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='7408d286' name='bytes_per_second'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='ask.c' language='LANG_C11'>
    <function-decl name='plait_ask' mangled-name='plait_ask' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_ask@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='80f4b756' name='job'/>
      <parameter type-id='a0eb0f08' name='seconds'/>
      <parameter type-id='a34e5b74' name='format'/>
      <parameter type-id='9b23c9ad' name='text'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_find_jobs' mangled-name='plait_find_jobs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_find_jobs@@PLAIT_0.1'>
      <parameter type-id='97709231' name='report'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='streams.c' language='LANG_C11'>
    <pointer-type-def type-id='e7b52e89' size-in-bits='64' id='03ffd3a4'/>
    <pointer-type-def type-id='a3ba3d88' size-in-bits='64' id='602f0606'/>
    <pointer-type-def type-id='75f97f4c' size-in-bits='64' id='1dc38d92'/>
    <function-decl name='plait_listen' mangled-name='plait_listen' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_listen@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='03ffd3a4' name='address'/>
      <parameter type-id='602f0606' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_connect' mangled-name='plait_connect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_connect@@PLAIT_0.1'>
      <parameter type-id='5f1083b9' name='config'/>
      <parameter type-id='1f2ae069' name='address'/>
      <parameter type-id='1dc38d92' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_accept' mangled-name='plait_accept' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_accept@@PLAIT_0.1'>
      <parameter type-id='a3ba3d88' name='listener'/>
      <parameter type-id='1dc38d92' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_try_accept' mangled-name='plait_try_accept' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_try_accept@@PLAIT_0.1'>
      <parameter type-id='a3ba3d88' name='listener'/>
      <parameter type-id='1dc38d92' name='out'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_listener_close' mangled-name='plait_listener_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_listener_close@@PLAIT_0.1'>
      <parameter type-id='a3ba3d88' name='listener'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_send' mangled-name='plait_stream_send' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_send@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_recv' mangled-name='plait_stream_recv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_recv@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='df04d4b4' name='envelope'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_send_gpu' mangled-name='plait_stream_send_gpu' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_send_gpu@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <parameter type-id='67e40cdf' name='memory'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_recv_gpu' mangled-name='plait_stream_recv_gpu' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_recv_gpu@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <parameter type-id='67e40cdf' name='memory'/>
      <parameter type-id='eaa32e2f' name='buffer'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='95e97e5e' name='tag'/>
      <parameter type-id='df04d4b4' name='envelope'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_order_writes' mangled-name='plait_stream_order_writes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_order_writes@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_abort' mangled-name='plait_stream_abort' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_abort@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_stream_close' mangled-name='plait_stream_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_stream_close@@PLAIT_0.1'>
      <parameter type-id='75f97f4c' name='stream'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='timeout.c' language='LANG_C11'>
    <function-decl name='plait_group_set_timeout' mangled-name='plait_group_set_timeout' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_group_set_timeout@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='a0eb0f08' name='seconds'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='uneven.c' language='LANG_C11'>
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde'/>
    <pointer-type-def type-id='d0fa5dde' size-in-bits='64' id='ee21e71c'/>
    <function-decl name='plait_reduce_scatterv' mangled-name='plait_reduce_scatterv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_reduce_scatterv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='ee21e71c' name='counts'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='f8bd2dd4' name='op'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_allgatherv' mangled-name='plait_allgatherv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_allgatherv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='ee21e71c' name='counts'/>
      <parameter type-id='ee21e71c' name='offsets'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_gatherv' mangled-name='plait_gatherv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_gatherv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='b59d7dce' name='send_count'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='ee21e71c' name='counts'/>
      <parameter type-id='ee21e71c' name='offsets'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_scatterv' mangled-name='plait_scatterv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_scatterv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='ee21e71c' name='counts'/>
      <parameter type-id='ee21e71c' name='offsets'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='b59d7dce' name='recv_count'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='95e97e5e' name='root'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
    <function-decl name='plait_alltoallv' mangled-name='plait_alltoallv' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='plait_alltoallv@@PLAIT_0.1'>
      <parameter type-id='9b918411' name='group'/>
      <parameter type-id='eaa32e2f' name='send'/>
      <parameter type-id='ee21e71c' name='send_counts'/>
      <parameter type-id='ee21e71c' name='send_offsets'/>
      <parameter type-id='eaa32e2f' name='recv'/>
      <parameter type-id='ee21e71c' name='recv_counts'/>
      <parameter type-id='ee21e71c' name='recv_offsets'/>
      <parameter type-id='bccd0153' name='type'/>
      <parameter type-id='6dcf4593' name='request'/>
      <return type-id='11aabdbd'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
