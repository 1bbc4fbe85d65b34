"""Finds how a bake differs from its source in what it draws and what a game can reach.

It shares only the glTF reader with the bake, so that one bug cannot hide in both.

    compare.py      the order of the checks: start here
    rules.py        what the record in the baked file says was meant
    allowed.py      the sum of what its passes have declared; early_records.py does that for records of 0.1.0
    accounting.py   accounts for every triangle, line and point of both files
    verdict.py      the result
    numbers.py, json_values.py   how arrays and JSON are compared

    reading/        one file as an engine would draw it: draws, vertices, poses, materials
    look/           how far two elements differ in normals, attributes, colours and texels
    nodes/          the nodes, clips and data that a game relies on
    geometry/       pairs the elements of the two files, and explains those that are left over
    lossy/          what each allowance of gltf/allowances.py excuses, and what is checked instead

Each folder imports only from those above it in this list.
An *element* is a triangle, a line or a point. A *draw* is one drawn copy of a primitive.
"""
