"""Git LFS pointers, contents and transfers, without the `git-lfs` program."""
