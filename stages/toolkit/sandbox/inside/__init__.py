"""Small scripts that run inside the sandbox. They import nothing from Arcus."""
