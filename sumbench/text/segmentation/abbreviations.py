"""The English words that determine whether a period ends a sentence, by role."""

TITLE, NUMBERED, CITATION, ABBREVIATION, STATE, STARTER = (1 << bit for bit in range(6))
NAME_SUFFIX, EXCLAIMED_NAME, EXCLAIMED_SUFFIX = (1 << bit for bit in range(6, 9))
NAME_LINK, CITATION_SIGNAL = (1 << bit for bit in range(9, 11))

WORDS_BY_ROLE = {
    # Always followed by more of the sentence.
    TITLE: """mr mrs ms messrs dr prof rev fr hon pres gov govs sen sens rep reps gen col lt maj
        capt cmdr adm sgt cpl pvt pfc spc det insp supt atty amb st mt ft vs v cf e.g i.e viz
        approx""",
    # Followed by a number; several are words too.
    NUMBERED: """no nos jan feb mar apr jun jul aug sep sept oct nov dec fig figs eq eqs eqn eqns
        vol vols p pp art ch chap ca sec secs sect subsec tab tbl ref refs para paras thm lem
        prop def cor alg ex exh app appx exp expt""",
    # From legal and scientific citations. They end a sentence only before a capital.
    CITATION: """cir supp stat reg regs rul ann cl pt pts subpt subd cmt amend const
        id ibid seq cert eds suppl lett sp spp subsp var resp incl excl conc wt avg min mins""",
    # May end a sentence, if the next word is one that sentences start with.
    ABBREVIATION: """inc corp co ltd bros jr sr esq dept univ assn ave blvd rd hwy etc al lb lbs oz
        hr ala ariz calif colo conn fla ga kan ky md mich minn mo mont neb nev okla pa tenn va vt
        wis wyo civ crim evid proc natl intl acad assoc suppl""",
    # The same, but only with a capital and after a comma: otherwise they are words.
    STATE: "mass miss wash ark del ill ind ore tex la",
    STARTER: """a after all also although an and as at because before both but by for he her here
        his how however i if in it its many meanwhile most my no now on one our she since so some
        still that the their then there these they this those we what when while yet you""",
    # With their own period, they continue a name: "Maple Ins. Co.", "Board of Educ. v. Dale".
    NAME_SUFFIX: "v vs co corp inc ltd",
    # Names that end in an exclamation mark, and what follows such a name.
    EXCLAIMED_NAME: "e yahoo jeopardy wham yum panic",
    EXCLAIMED_SUFFIX: "magazine inc",
    # A starter that may also continue such a name: "Panic! At the Disco".
    NAME_LINK: "at",
    # They start a sentence that cites a law.
    CITATION_SIGNAL: "see under per accord compare",
}
