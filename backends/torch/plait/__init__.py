"""Plait: collectives over pooled RDMA queue pairs. Importing plait.torch registers its PyTorch backend."""
