"""Every heading and format. Results are laid out as documents, and documents are written as text or markup."""
