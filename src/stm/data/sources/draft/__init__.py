"""A first data config for an export whose sheets and headers are not ours."""
