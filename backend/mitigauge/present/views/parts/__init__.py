"""What several views share: their choices, filters, colours and tables."""
