"""The paired comparisons that several audits make."""
