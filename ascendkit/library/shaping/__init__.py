"""APIs that fill, filter or rearrange a tensor."""
