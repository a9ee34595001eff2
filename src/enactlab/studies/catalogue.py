"""The built-in studies by name. A study's module is imported only when it is asked for."""

STUDIES = {
    "discrimination": ("discrimination:STANDARD", "Evolve an agent to catch circles and avoid diamonds"),
    "discrimination-equal-width": ("discrimination:EQUAL_WIDTH", "The same, with both shapes 30 wide"),
    "discrimination-any-width": ("discrimination:ANY_WIDTH", "The same, with both shapes 24 to 48 wide"),
    "discrimination-wiggle": (
        "discrimination:WIGGLE",
        "Catch circles that fall straight, avoid those that sway",
    ),
    "aperture": ("related:APERTURE", "Catch small circles and pass through wide gaps"),
    "relational": ("related:RELATIONAL", "Catch the second of two circles only if it is smaller"),
    "memory": ("related:MEMORY", "Catch a circle although moving makes the agent blind"),
    "crossing": ("crossing:STANDARD", "Evolve two agents to find each other on a ring by touch"),
    "crossing-swapped": ("crossing:SWAPPED", "The same agent, tested with the two inputs exchanged"),
    "crossing-shadow": ("crossing:SHADOW", "Two brains compete to stay with each other's shadow"),
    "crossing-smooth": ("crossing:SMOOTH", "Izquierdo's variant, with a smooth sensor and no delay"),
    "habits": ("habits:STANDARD", "An ASM-network learns to catch circles, with no reward"),
    "habits-inverted": ("habits:INVERTED", "The same robot in a world where diamonds are to be caught"),
    "habits-diamonds-only": ("habits:DIAMONDS_ONLY", "The same robot in a world of diamonds alone"),
    "habits-idsm": ("idsm:STUDY", "A robot that is led through a movement keeps it up by itself"),
    "self-other": ("self_other:STUDY", "Tell self, other and passive object apart by motion alone"),
    "schemas-grip": ("schemas:GRIP", "A schema agent learns to grip again after a lesion"),
    "schemas-detour": ("schemas:DETOUR", "A schema agent learns to go round a wide barrier"),
    "schemas-causes": ("schemas:CAUSES", "Find delayed causes among five schemas"),
    "schemas-arm": ("schemas:ARM", "The same learner reaches with a jointed arm after a lesion"),
    "gymnasium": ("gym:STUDY", "Evolve an agent in a Gymnasium environment, named by world.env"),
    "custom": ("evolved:CUSTOM", "Evolve an agent in a world of your own, named by world.kind"),
}
