"""ADT and SIU messages for tests, written out by hand rather than by the product."""


def adt(event, minute, number="000123", name="Doe^Jane", born="19620314", sex="F", more=()):
    return "\r".join(
        [
            f"MSH|^~\\&|PM|CLINIC|EARMARK||2026030209{minute:02}00-0500||ADT^{event}|C{minute}|P|2.5.1",
            f"EVN|{event}",
            f"PID|1||{number}||{name}||{born}|{sex}",
            *more,
        ]
    )


def pv1(number, start="202603020930"):
    fields = {2: "O", 3: "CARD^^^North Clinic", 7: "17^Lee^Ann", 8: "18^Varga^Imre", 19: number, 44: start}
    return "|".join(["PV1", *(fields.get(at, "") for at in range(1, 45))])


def siu(event, minute, start, status="Booked"):
    return "\r".join(
        [
            f"MSH|^~\\&|PM|CLINIC|EARMARK||2026030209{minute:02}00-0500||SIU^{event}|C{minute}|P|2.3",
            f"SCH|P7|F7|||||||20|min|^^20^{start}{'|' * 14}{status}",
            "PID|1||000123||Doe^Jane||19620314|F",
            "AIL|1||ROOM2^^^South Clinic",
            "AIP|1||17^Lee^Ann",
        ]
    )
