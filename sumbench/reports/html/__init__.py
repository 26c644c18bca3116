"""The interactive HTML page. Its markup, styles and scripts are in `templates`."""
