"""A batch as Label Studio's tasks and labelling configuration."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from faultsift.outputs.pictures import is_picture
from faultsift.outputs.readers.names import OUR_ID


def project(
    columns: Mapping[str, Sequence[str]], attributes: Sequence[str], widget: str, choices: Sequence[str]
) -> tuple[list[dict[str, Any]], str]:
    """The tasks for the `columns` of a batch, and the XML of a project that asks for their answers.

    A predicted class is not filled in, so that no one accepts it unseen.
    """
    inputs = columns.get("input", [""] * len(columns["id"]))
    field = "image" if inputs and all(map(is_picture, inputs)) else "text"
    fields = {OUR_ID: columns["id"], field: [a or b for a, b in zip(inputs, columns["id"], strict=True)]}
    fields |= {name: columns[name] for name in ("predicted", "output", "seen") if name in columns}
    lines = [f'<{field.title()} name="input" value="${field}"/>']
    if "output" in fields:
        lines += ['<Header value="Output"/>', '<Text name="output" value="$output"/>']
    if attributes:
        rows = zip(*(columns[name] for name in attributes), strict=True)
        fields["attributes"] = ["\n".join(map("{}: {}".format, attributes, row)) for row in rows]
        lines.append('<Text name="attributes" value="$attributes"/>')
    if choices:
        many = "multiple" if widget == "some-classes" else "single"
        lines.append(f'<Choices name="label" toName="input" choice="{many}">')
        lines += [*(f'  <Choice value="{escape(choice)}"/>' for choice in choices), "</Choices>"]
    elif widget == "text":
        lines.append('<TextArea name="label" toName="input" maxSubmissions="1"/>')
    else:
        lines.append('<Number name="label" toName="input" step="any"/>')
    for name in ("note", "correction"):
        if name in columns:
            lines.append(f'<TextArea name="{name}" toName="input" placeholder="{name}" maxSubmissions="1"/>')
    tasks = [{"data": dict(zip(fields, row, strict=True))} for row in zip(*fields.values(), strict=True)]
    return tasks, "<View>\n" + "".join(f"  {line}\n" for line in lines) + "</View>\n"
