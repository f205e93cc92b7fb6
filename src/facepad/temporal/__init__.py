"""Many pictures: following faces, weighing the evidence on them, clips and streams."""
