"""The publishers that `graphkg load` knows."""

from . import chebi, ctd, gnbr, mesh, orphanet, sssom

LOADERS = {
    "gnbr": gnbr.LOADER,
    "orphanet": orphanet.LOADER,
    "ctd": ctd.LOADER,
    "mesh": mesh.LOADER,
    "chebi": chebi.LOADER,
    "sssom": sssom.LOADER,
}
