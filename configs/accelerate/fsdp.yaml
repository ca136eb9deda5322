# One machine, with the frozen model's layers split among the GPUs. Haggler does the splitting, as with --fsdp true.
# accelerate launch --config_file configs/accelerate/fsdp.yaml train/grpo.py --config gpu-80gb
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
num_machines: 1
num_processes: 8
main_process_ip: 127.0.0.1
mixed_precision: "no"  # the recipe's bf16 key decides
fsdp_config:
  fsdp_version: 2
