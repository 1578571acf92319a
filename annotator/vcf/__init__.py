"""The VCF stream: finds coding records in raw bytes and splices INFO into those alone."""
