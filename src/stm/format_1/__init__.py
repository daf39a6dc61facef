"""All that only models saved in format 1 need. Nothing here may change, or their risks would."""
