"""What every stage is built on. It knows what a run is, and imports no stage."""
