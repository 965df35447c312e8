"""Questions asked of runs: rhythm, timing, replay, arms, sweeps and tuning."""
