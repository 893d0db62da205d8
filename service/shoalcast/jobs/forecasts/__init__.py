"""Making runs: today's, missed days', hindcasts and replays."""
