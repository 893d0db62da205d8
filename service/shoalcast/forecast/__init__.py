"""Training, predicting, backtesting and promotion. No input or output."""
