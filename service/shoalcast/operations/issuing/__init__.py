"""Publishing runs: today's, missed ones and hindcasts."""
