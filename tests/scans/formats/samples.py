"""Small scan files with known content, one writer per format."""

import io
import zipfile

import numpy as np

from rtqa.scans.formats import read_files

ACROSS_MM = np.arange(-80.0, 81.0, 2.0)
DEPTHS_MM = np.arange(0.0, 301.0, 2.0)


def profile(position_mm=ACROSS_MM, width_mm=110.0):
    """Higher on the positive side, so that a mirrored reading shows."""
    inside = 1 / (1 + np.exp((np.abs(position_mm) - width_mm / 2) / 1.5))
    return (2 + 98 * inside * (1 + 0.05 * position_mm / width_mm)).round(1)


def depth_dose(depth_mm=DEPTHS_MM):
    return (112 * (1 - 0.6 * np.exp(-depth_mm / 4.5)) * np.exp(-depth_mm / 190)).round(1)


def track(x=0.0, y=0.0, z=100.0, dose=None):
    return np.column_stack(np.broadcast_arrays(x, y, z, profile() if dose is None else dose))


def lines(rows, layout):
    return "".join(layout.format(*row) + "\n" for row in rows)


def w2cad(*curves, kind="OPP", extra="%SSD  1000\n", beam="PHO"):
    blocks = [
        f"$STOM\n# Detector: CC13\n%VERSION 02\n%DATE 02-03-2024\n%DETY CHA\n%BMTY {beam}\n"
        f"%FLSZ 100*200\n%TYPE {kind}\n%AXIS X\n%PNTS 999\n{extra}"
        + lines(rows, "<{:+06.1f} {:+06.1f} {:+06.1f} {:+06.1f}>")
        + "$ENOM\n"
        for rows in curves or [track(x=ACROSS_MM)]
    ]
    return "$NUMS 026\n" + "".join(blocks) + "$ENOF\n"


def rfa300(rows=None, kind="PRO", extra=""):
    rows = track(x=-ACROSS_MM) if rows is None else rows
    return (
        f":MSR \t1\n:SYS BDS 0\n%VNR 1.0\n%SCN \t{kind} \n%FLD \tION \n%DAT \t03-02-2024\n"
        f"%FSZ \t200\t100\n%BMT \tPHO\t   15.0\n%SSD \t900\n%WEG \t0\n%PRD \t1000\n{extra}"
        + lines(rows, "= \t{:7.1f}\t{:7.1f}\t{:7.1f}\t{:7.1f}")
        + ":EOM  # End of Measurement\n:EOF # End of File\n"
    )


def iba_csv(energy="6 MV", medium="Water", kind="Inline", ratio=1):
    """The dose rate dips in mid-scan, which only the ratio to the reference takes out."""
    field = profile() * np.where(ACROSS_MM == 10, 0.8, 1)
    columns = np.column_stack([track(x=ACROSS_MM, dose=field), 900 * field, ratio * profile()])
    rows = lines(columns, "{:.1f}; {:.1f}; {:.1f}; {:.2f}; {:.1f}; {:.2f}")
    return (
        f"Measurement time:; 2/3/2024 14:41:37\nRadiation device:; Linac 1\nEnergy:; {energy} \n"
        "Field detector:; CC13\nSAD:; 1000 mm\nSSD:; 900 mm\nField size:; 200 x 100 mm\n"
        f"Measurement medium:; {medium}\nScan type:; {kind}\nWedge:; none\n\nPoints [mm]:\n"
        "Inline; Crossline; Depth; Normalized field; Current field; Ratio\n"
        + rows.replace(".", ",")
        + "\n\n"
    )


def omnipro7():
    text = iba_csv().replace("; ", "\t").replace(",", ".")
    return text.replace("Measurement time:\t2/3/2024 14:41:37", "2-3-2024 14:41:37\n")


def omnipro6(distances="SSD, SAD [cm]:\t90\t100"):
    rows = lines(track(x=ACROSS_MM / 10, z=10.0), "\t{:g}\t{:g}\t{:g}\t{:g}").replace(".", ",")
    return (
        "Beam Description:\n\nRadiation device\tLinac 1\nEnergy\t6 MV Photon\nWedge:\t 30 °\n"
        f"{distances}\nField size [cm x cm]:\t20 x 10\n"
        "Field position inline (min, max) [cm]:\t-10\t10\n"
        "Field position crossline (min, max) [cm]:\t-3\t7\nMedium:\tWater\n"
        "CurveType: \tInline Profile\nMeasurement Time:\t2024-03-02 11:26:06\n"
        "Detector Type:\tCC04\tOffset to P eff [cm]: -0,12\tRadius:0,2cm\n"
        f"Number Of Points:\t{ACROSS_MM.size}\n"
        f"Points [cm]:\tInline\tCrossline\tDepth\tRelative Dose\n{rows}"
    )


def mcc(rows=None, **keywords):
    keywords = {
        "MEAS_DATE": "02-Mar-2024 11:53:49",
        "LINAC": "Linac 1",
        "MODALITY": "X",
        "INPLANE_AXIS_DIR": "TARGET_GUN",
        "ENERGY": "6.00",
        "SSD": "900.00",
        "FIELD_INPLANE": "200.00",
        "FIELD_CROSSPLANE": "100.00",
        "DETECTOR_RADIUS": "2.75",
        "DETECTOR_NAME": "Semiflex",
        "SCAN_CURVETYPE": "INPLANE_PROFILE",
        "SCAN_DEPTH": "100.00",
    } | keywords
    rows = zip(ACROSS_MM, profile(), strict=True) if rows is None else rows
    return (
        "BEGIN_SCAN_DATA\n\tBEGIN_SCAN  1\n"
        + lines(keywords.items(), "\t\t{}={}")
        + "\t\tBEGIN_DATA\n"
        + lines(rows, "\t\t\t{:.2f}\t\t{:.4E}\t\t#7")
        + "\t\tEND_DATA\n\tEND_SCAN  1\nEND_SCAN_DATA\n"
    )


def snctxt(action="Initial Scan", count=1):
    return (
        f"Tab-Delimited Scan Output\nFILE HEADER\nFile Scan Count\t{count}\t\nBEGIN SCAN\n"
        "Summary Beam Type\tPhoton\t\nSummary Energy (MV/MeV)\t6.00\t\nRate Type\tFFF\t\n"
        "Summary FieldSize X (cm)\t10.00\t\nSummary FieldSize Y (cm)\t20.00\t\n"
        f"Summary Wedge Type\tOpen Field\t\n\nBEGIN DOSE TABLE\t\t\nAction\t{action}\t\n"
        "\tX (cm)\tY (cm)\tZ (cm)\tRelative Dose (%)\n"
        + lines(track(y=ACROSS_MM / 10, z=10.0), "\t{:g}\t{:g}\t{:g}\t{:g}")
        + "END DOSE TABLE\nDelivery System\tLinac 1\t\nScan Date\t03/02/2024 16:28\t\n"
        "Source to Surface Distance (cm)\t90.00\t\nBEGIN RAW DATA\t\t\n"
        "\tX (cm)\tY (cm)\tZ (cm)\tDelta Time (s)\n\t1\t2\t3\t4\nEND RAW DATA\nEND SCAN\t\t\n"
    )


def eclipse(start="0.00, -8.00, 15.00", end="0.00, 8.00, 15.00", position_mm=None, dose=None):
    """By default an inline profile, with positions counted from the start of its line."""
    position_mm = ACROSS_MM + 80 if position_mm is None else position_mm
    rows = zip(position_mm / 10, profile() if dose is None else dose, strict=True)
    return (
        "Patient Name: Surname, Given\nPatient ID: 12345\nPlan: QA\n"
        "Date: sábado, 2 de marzo de 2024 09:27:24 a.m.\n\n"
        f"Start: ({start})\nEnd:   ({end})\n\n\t100*200\n" + lines(rows, "{:.6f}\t{:.6f}")
    )


def plain(*columns, heading="", layout=None):
    columns = columns or (ACROSS_MM, profile())
    layout = layout or ",".join(["{:.2f}"] * len(columns))
    return heading + lines(zip(*columns, strict=True), layout)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(content, name="scan.dat"):
    [file] = read_files([(name, content.encode() if isinstance(content, str) else content)])
    return file


def only_scan(content, name="scan.dat"):
    file = read(content, name)
    assert file.problems == ()
    [scan] = file.scans
    return scan


def refusal(content, name="scan.dat"):
    file = read(content, name)
    assert file.scans == ()
    assert file.problems[0].startswith(name)
    return file.problems[0]


def set_up(scan, *leaving_out):
    skipped = {"position_mm", "dose", "file", "checksum", *leaving_out}
    return {name: value for name, value in vars(scan).items() if name not in skipped}
