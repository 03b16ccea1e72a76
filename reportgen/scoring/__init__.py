"""From predictions to scores: metrics, their intervals, and measures of association."""
