"""What the simulator and the GPU share: launches, memory, findings and reports."""
