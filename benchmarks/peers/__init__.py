"""The programs that spikeloop is measured against."""
