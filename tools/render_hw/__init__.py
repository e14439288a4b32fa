"""Write each unit's netlist, parts list, schematic and drawings from the circuits in hw/.

pip install -e ".[hw]"
python -m tools.render_hw
"""
