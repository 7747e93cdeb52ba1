"""English words that people ask with, beside those that business documents answer with."""

from collections.abc import Iterable
from functools import cache

from ...language.tokens import terms

_GROUPS = """
    term duration last long period expire expiry
    end terminate cancel cease expire
    start begin commence effective
    renew extend extension prolong
    survive continue remain persist
    deadline due
    late overdue delay arrears
    pay payment fee price cost charge invoice
    salary wage pay compensation remuneration
    refund reimburse repay money
    buy purchase procure
    buyer purchaser customer client
    seller vendor supplier provider
    rent lease hire sublet
    tenant lessee
    landlord lessor
    employee staff personnel worker
    advisor adviser consultant counsel attorney lawyer
    subcontractor contractor
    affiliate subsidiary
    receiving recipient
    share show disclose divulge reveal communicate
    publish announce publicity
    secret confidential proprietary
    get obtain acquire receive
    give provide supply furnish deliver
    keep retain hold store
    destroy delete erase
    return surrender
    copy photocopy reproduce duplicate
    change amend modify alter vary
    assign transfer delegate
    own ownership title property
    licence license grant
    allow permit authorise authorize consent approve
    forbid prohibit restrict
    tell notify notice
    say state
    mark label designate identify
    oral orally verbal verbally spoken
    written writing
    hire recruit employ solicit
    breach violate violation default
    liable liability responsible
    damages loss harm
    indemnify indemnity
    guarantee warrant warranty
    cap limit maximum exceed
    law govern jurisdiction
    apply applicable govern
    dispute arbitration litigation court
    duty obligation undertaking covenant
    audit inspect examine
    insurance insure cover
    bankrupt insolvent liquidation
    fix repair remedy rectify
    holiday vacation
    revenue sales turnover
    profit earnings income
    increase rise grow growth
    decrease fall drop decline
    goal aim purpose objective
"""


def synonyms(asked: Iterable[str]) -> set[str]:
    """Other terms that may stand for the given ones."""
    given = set(asked)
    return {term for group in _groups() if group & given for term in group} - given


@cache
def _groups() -> list[frozenset[str]]:
    return [frozenset(terms(line)) for line in _GROUPS.strip().splitlines()]
