"""Makes a KiCad board from a netlist and a layout."""

import os
import re
from pathlib import Path
from typing import Any

import pcbnew
from pcbnew import FromMM, ToMM, wxPointMM

from hw.layouts.common import Layout, Region

from .legend import write_legend
from .project import write_project
from .router import Net, Pad, Router, contains, via_diameter
from .sexp import Component, read_netlist

_LIBRARIES = Path(os.environ.get("KICAD6_FOOTPRINT_DIR", "/usr/share/kicad/footprints"))
_COPPER = pcbnew.F_Cu, pcbnew.B_Cu
_SCREW_HEAD = 3.5  # its radius, kept free of copper
_CORNER = 25, 25  # of the board, on KiCad's page


def lay_out(layout: Layout, path: Path) -> None:
    components = read_netlist(path.with_name("netlist.net"))
    if odd := components.keys() ^ layout.places.keys():
        raise ValueError(f"In only one of {layout.name}'s circuit and layout: {sorted(odd)}")
    board = pcbnew.BOARD()
    edge = pcbnew.PCB_SHAPE(board, pcbnew.SHAPE_T_RECT)
    edge.SetEnd(wxPointMM(*layout.size))
    edge.SetLayer(pcbnew.Edge_Cuts)
    board.Add(edge)
    for ref, component in components.items():
        _place(board, layout, ref, component, path.parents[1])
    nets = _nets(board, layout, components)
    write_legend(board, layout, components)

    router = Router(layout.size, [region.outline for region in layout.regions], list(nets.values()))
    for pad in board.GetPads():
        if pad.GetAttribute() == pcbnew.PAD_ATTRIB_NPTH:
            pad.SetLocalClearance(FromMM(_SCREW_HEAD) - pad.GetSize().x // 2)
            x, y = ToMM(pad.GetPosition())
            router.keep_out(Pad(x, y, _SCREW_HEAD, _SCREW_HEAD, _SCREW_HEAD, (0, 1)))
    router.route()
    for region in (region for region in layout.regions if region.pour):
        router.stitch(nets[region.pour])
        _pour(board, region)
    for net in nets.values():
        _add_copper(board, net)

    board.Move(wxPointMM(*_CORNER))
    board.GetDesignSettings().SetAuxOrigin(wxPointMM(_CORNER[0], _CORNER[1] + layout.size[1]))
    pcbnew.SaveBoard(str(path), board, True)
    # KiCad makes up missing ids as it loads, and without them the file is a third smaller.
    path.write_text(re.sub(r"\s*\(tstamp [-0-9a-f]+\)", "", path.read_text()))
    write_project(layout, list(nets.values()), path)


def _place(board: Any, layout: Layout, ref: str, component: Component, hw: Path) -> None:
    library, name = component.footprint.split(":")
    folder = (hw if library == "voxlatch" else _LIBRARIES) / f"{library}.pretty"
    footprint = pcbnew.FootprintLoad(str(folder), name)
    if not footprint:
        raise ValueError(f"{ref}'s footprint {name} is not in {folder}.")
    board.Add(footprint)
    footprint.SetFPID(pcbnew.LIB_ID(library, name))
    footprint.SetPath(pcbnew.KIID_PATH(component.path))
    footprint.SetDescription("")
    footprint.SetKeywords("")
    footprint.SetReference(ref)
    footprint.SetValue(component.value)
    footprint.SetProperty("MPN", component.fields["MPN"])
    x, y, turn = layout.places[ref]
    footprint.SetPosition(wxPointMM(x, y))
    footprint.SetOrientationDegrees(turn)
    if ref in layout.on_the_back:
        footprint.Flip(footprint.GetPosition(), False)


def _nets(board: Any, layout: Layout, components: dict[str, Component]) -> dict[str, Net]:
    special = {name: rule for rule, names in layout.classes.items() for name in names}
    nets: dict[str, Net] = {}
    homes: dict[str, Region] = {}
    for ref, component in components.items():
        for pad in board.FindFootprintByReference(ref).Pads():
            if not (number := pad.GetNumber()):
                continue
            if not (name := component.nets.get(number)):
                raise ValueError(f"{ref} has a pad {number}: give it a pin, or call it spare.")
            shape = _shape(pad)
            region = next((r for r in layout.regions if contains(r.outline, *shape[:2])), None)
            if not region or homes.setdefault(name, region) is not region:
                raise ValueError(f"Pad {number} of {ref} is outside the region of its net, {name}.")
            if name not in nets:
                nets[name] = Net(name, special.get(name, region.net_class), name == region.pour)
                board.Add(pcbnew.NETINFO_ITEM(board, name))
            nets[name].pads.append(shape)
            pad.SetNet(board.FindNet(name))
    if unknown := special.keys() - nets.keys():
        raise ValueError(f"The layout gives a class to no such net: {sorted(unknown)}")
    return nets


def _shape(pad: Any) -> Pad:
    width, height = ToMM(pad.GetSize())
    if round(pad.GetOrientationDegrees()) % 180:
        width, height = height, width
    rounded = pad.GetShape() in (pcbnew.PAD_SHAPE_CIRCLE, pcbnew.PAD_SHAPE_OVAL)
    layers = tuple(index for index, layer in enumerate(_COPPER) if pad.IsOnLayer(layer))
    x, y = ToMM(pad.GetPosition())
    return Pad(x, y, width / 2, height / 2, rounded * min(width, height) / 2, layers)


def _add_copper(board: Any, net: Net) -> None:
    items = []
    for start, end, width, layer in net.tracks:
        items.append(track := pcbnew.PCB_TRACK(board))
        track.SetStart(wxPointMM(*start))
        track.SetEnd(wxPointMM(*end))
        track.SetWidth(FromMM(width))
        track.SetLayer(_COPPER[layer])
    for point in net.vias:
        items.append(via := pcbnew.PCB_VIA(board))
        via.SetPosition(wxPointMM(*point))
        via.SetWidth(FromMM(via_diameter(net.rule)))
        via.SetDrill(FromMM(via_diameter(net.rule) / 2))
    for item in items:
        item.SetNet(board.FindNet(net.name))
        board.Add(item)


def _pour(board: Any, region: Region) -> None:
    for layer in _COPPER:
        zone = pcbnew.ZONE(board)
        zone.SetLayer(layer)
        zone.SetNet(board.FindNet(region.pour))
        zone.SetLocalClearance(FromMM(0.25))
        zone.SetMinThickness(FromMM(0.2))
        zone.SetThermalReliefGap(FromMM(0.3))
        zone.SetThermalReliefSpokeWidth(FromMM(0.5))
        zone.Outline().NewOutline()
        for x, y in region.outline:
            zone.Outline().Append(FromMM(x), FromMM(y))
        board.Add(zone)
