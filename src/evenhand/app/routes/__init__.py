"""The addresses of the local page. A form's route answers with a redirect, so Back and a reload send nothing."""
