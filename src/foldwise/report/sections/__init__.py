"""The sections of the reports. Each `add_..._section` function appends one section to a `Page`."""
