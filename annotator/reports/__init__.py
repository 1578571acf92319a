"""What people look at: the HTML page, the heat map and the counts for MultiQC."""
