"""The design of a regression, from columns or from a formula."""
