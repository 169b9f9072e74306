"""Varied text on which the size of each channel is measured. A language model wrote it; all is invented."""

SAMPLE_TEXTS = (
    "Ingrid Halvorsen (born 12 March 1961) is a Norwegian engineer and former rower. After she left the "
    "University of Bergen in 1984, Halvorsen joined Tessmer & Sons, where her colleague Paulo Ferreira was "
    'building a tidal turbine. He later called it "the worst machine that we ever loved." Their second '
    "design, the T-40, earned the firm $3.2 million, and its patents were sold to a Canadian rival. "
    "Ferreira's daughter Lucia wrote a film about them; it won two awards, but Halvorsen refused to see it.",
    "The rain had not stopped since Tuesday, and Mrs. Ashby, who disliked being kept indoors, had quarrelled "
    'with everybody in the house. "You might at least have written," she said to her nephew. "Did you '
    'suppose I should not hear of it?" Edmund looked at his boots. He had meant to write -- he had even '
    "bought the paper -- but the thing seemed so much smaller in London than it did here, under the eyes of "
    'his grandfather\'s portrait. "I am very sorry, aunt." "Sorry!" cried the old lady; and she rang for '
    "the maid, who came so quickly that she must have been standing behind the door.",
    "yeah so um we were gonna drive up there, right, and then my brother's like, no way, I'm not paying for "
    "gas again. Okay. And what did you tell him? I mean, what could I say? They'd already booked the cabin, "
    "so we just took the bus, and honestly it wasn't that bad.",
    "City officials said on Friday that the bridge would stay closed until June, after inspectors found "
    "cracks in 14 of its 60 supports. The mayor, Daniel Okafor, blamed the previous council, which he said "
    "had ignored three reports. Shop owners say that their sales have fallen by 35%. 2.1 Methods. We sampled "
    "soil at each site (n = 48) and dried it for 24 h; these samples were then compared with those of "
    "earlier surveys [7, 9]. The results suggest that nitrogen limits growth, although this effect was weak. "
    "How to clean a cast-iron pan: 1. Rinse it in hot water. 2. Dry the pan, then rub oil into it yourself. "
    "If the court finds that the tenant breached the lease, the landlord may recover his or her costs. Thank "
    "you, Your Honor. The old town lies north of the river, and most visitors reach it by ferry.",
    "Anna thanked Tom because he had helped her.",
)
