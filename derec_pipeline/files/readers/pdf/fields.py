"""The fields of a PDF's form, whose values are no part of a page's text."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from .lines import Box

MAX_PAGE_FIELDS = 500
_BUTTONS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_MAX_OPTIONS = 300


@dataclass(eq=False)
class Field:
    box: Box
    name: str  # for a field without a label on the page
    value: str  # of a button, what it stands for
    ticked: bool | None = None  # None unless it is a button
    group: str | None = None  # that of a radio button


@contextmanager
def open_form(document: Any) -> Iterator[Any]:
    settings = pdfium.FPDF_FORMFILLINFO(version=2)
    form = pdfium.FPDFDOC_InitFormFillEnvironment(document, settings)
    try:
        yield form
    finally:
        pdfium.FPDFDOC_ExitFormFillEnvironment(form)


def read_fields(form: Any, page: Any, turns: int, limit: int) -> list[Field]:
    """Those that are shown."""
    fields: list[Field] = []
    is_loaded = False
    for index in range(min(pdfium.FPDFPage_GetAnnotCount(page), 10 * MAX_PAGE_FIELDS)):
        widget = pdfium.FPDFPage_GetAnnot(page, index)
        is_field = pdfium.FPDFAnnot_GetSubtype(widget) == pdfium.FPDF_ANNOT_WIDGET
        if is_field and not pdfium.FPDFAnnot_GetFlags(widget) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
            if not is_loaded and pdfium.FPDFAnnot_GetFormFieldType(form, widget) < 0:
                pdfium.FORM_OnAfterLoadPage(page, form)  # this finds fields that the form does not list
                is_loaded = True
            fields += _field(form, widget, turns)
        pdfium.FPDFPage_CloseAnnot(widget)
        if len(fields) >= limit:
            break
    if is_loaded:
        pdfium.FORM_OnBeforeClosePage(page, form)
    return fields


def _field(form: Any, widget: Any, turns: int) -> list[Field]:
    def read(function: Callable[..., int], *arguments: int) -> str:
        return _string(partial(function, form, widget, *arguments))

    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    rectangle = pdfium.FS_RECTF()
    pdfium.FPDFAnnot_GetRect(widget, rectangle)
    box = Box.upright((rectangle.left, rectangle.bottom, rectangle.right, rectangle.top), turns)
    key = read(pdfium.FPDFAnnot_GetFormFieldName)
    name = read(pdfium.FPDFAnnot_GetFormFieldAlternateName) or key.rpartition(".")[2].replace("_", " ")
    if kind in _BUTTONS:
        shown = _string(partial(pdfium.FPDFAnnot_GetStringValue, widget, b"AS"))
        stands_for = read(pdfium.FPDFAnnot_GetFormFieldExportValue)
        ticked = shown != "Off" if shown else read(pdfium.FPDFAnnot_GetFormFieldValue) not in ("", "Off")
        group = key if kind == pdfium.FPDF_FORMFIELD_RADIOBUTTON else None
        return [Field(box, name, stands_for or shown, ticked, group)]
    if kind in _CHOICES:
        options = range(min(pdfium.FPDFAnnot_GetOptionCount(form, widget), _MAX_OPTIONS))
        chosen = [option for option in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option)]
        labels = ", ".join(read(pdfium.FPDFAnnot_GetOptionLabel, option) for option in chosen)
        return [Field(box, name, labels or read(pdfium.FPDFAnnot_GetFormFieldValue))]
    is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD
    if kind == pdfium.FPDF_FORMFIELD_TEXTFIELD and not is_secret:
        return [Field(box, name, read(pdfium.FPDFAnnot_GetFormFieldValue))]
    return []


def _string(fill: Callable[[Any, int], int]) -> str:
    size = fill(None, 0)
    buffer = ctypes.create_string_buffer(size)
    fill(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
