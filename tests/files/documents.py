"""Small synthetic documents."""

import io

import docx


def pdf_bytes(*pages, trailer=""):
    """A PDF with these pages of text."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        lines = (line.replace("(", r"\(").replace(")", r"\)") for line in page.splitlines())
        stream = "BT /F 8 Tf 11 TL 20 1980 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        resources = f"/Resources<</Font<</F 3 0 R>>>>/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 900 2000]{resources}>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")


def word_bytes(heading, paragraph, rows=()):
    document = docx.Document()
    document.add_heading(heading, 1)
    document.add_paragraph(paragraph)
    table = document.add_table(0, 2)
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.save(file := io.BytesIO())
    return file.getvalue()
