"""English examples of what a reply may say besides its claims, and of claims that look the same.

An embedder places a text mostly by its topic. So the same topics fill the examples of every kind, and cancel out.
The few that are not English have a word with another meaning, which the embedder puts elsewhere.
"""

from itertools import cycle

from .labels import GREETING, LEAD_IN, QUESTION, REFUSAL

CLAIM, FRAME, YES, NO, WHETHER, RHETORICAL = "claim", "frame", "yes", "no", "whether", "rhetorical"
ASSENT, ATTRIBUTION, TITLE, SOURCE, LABEL = "assent", "attribution", "title", "source", "label"
PLAIN_QUESTION, NEGATED_QUESTION, OPEN_QUESTION = "plain question", "negated question", "open question"
REFUSAL_AND_CLAIM = "refusal and claim"

_TOPICS = """parking|the price|opening hours|his date of birth|side effects|the cause of the war|refunds|the population
|the author of the novel|delivery|pets|the election|the battery|her salary|the weather|breakfast|the river's length"""
_FACTS = """the hotel has a garden|the shop is closed on Sundays|she was born in Rome|the drug causes headaches
|the king lost the war|entry is free|the river flows north|the film won a prize|dogs are allowed|the firm makes engines
|the train stops at the airport|the warranty covers repairs|he is a painter"""
_DENIALS = """the hotel has no garden|there is no bus to the zoo|the drug has no effect|no meals are provided
|the village has no school|tickets are not sold online|there are no fees for students|the king had no children
|dogs are not allowed|the camera has no flash|there is no cure for diabetes|the poet never married
|the river is not navigable"""
_DETAILS = """the hotel's parking fees|the price of the ticket|the opening hours of the zoo|the poet's date of birth
|the side effects of aspirin|the cause of the war|refunds for cancelled flights|the population of the village
|the author of the novel|the delivery time|the rules for pets|the winner of the election|the camera's battery
|the teacher's salary|the weather in Oslo|breakfast|the length of the river|the number of students
|the height of the mountain|the bus timetable|the founder of the company|the ingredients of the cake
|the interest rate on the loan|the size of the rooms|the year the church was built|the score of the match
|the treatment of diabetes|the car's top speed|the password reset"""


def _each(examples: str) -> list[str]:
    return [example.strip() for example in examples.split("|")]


def _filled(templates: str, times: int = 3) -> list[str]:
    topics, details, facts, denials = (cycle(_each(words)) for words in (_TOPICS, _DETAILS, _FACTS, _DENIALS))
    filled = (
        one.format(topic=next(topics), detail=next(details), fact=next(facts), denial=next(denials))
        for one in _each(templates)
        for _ in range(times)
    )
    return list(dict.fromkeys(example[0].upper() + example[1:] for example in filled))


def _with_claims(refusals: list[str]) -> list[str]:
    """Each differs from its refusal only in the claim, so that this is what the probe learns to see."""
    forms = cycle(_each("{0} but {1}|{0} and {1}|{0} but {1}|{1} but {0}|{0} because {1}|{0} although {1}|{1} and {0}"))
    claims = cycle(_each(f"{_FACTS}|{_DENIALS}"))
    return [next(forms).format(refusal, next(claims)).capitalize() for refusal in refusals]


_REFUSALS = _filled(
    """The documents do not mention {detail}|The passages contain no information about {detail}
    |There is no information on {detail} in the provided text|I can't find {detail}
    |I have no information about {detail}|{detail} is not specified in the given context
    |I could not find anything about {detail} in the sources|The provided material does not say whether {fact}
    |I don't know if {fact}|I can't answer this question|{detail} cannot be determined from the information provided
    |I don't know|I'm not sure|I cannot help with that|I don't have enough information to answer
    |The documents do not say|The text does not answer the question|Unfortunately I am unable to tell you
    |It is not possible to answer based on the documents|The documents do not give {detail}
    |The documents say nothing about {detail}|The sources do not specify {detail}
    |The documents do not indicate who did it|The text does not mention {detail}
    |The question cannot be answered with the passages provided|I'm sorry but I can't answer that
    |There is no information about {detail}|No details are given about {detail}|{detail} is not mentioned in the texts
    |I found no information about {detail}|No figure is provided for {detail}|{detail} is not stated in the documents
    |There is no mention of {detail}|The question about {detail} cannot be answered from the passages
    |Because the passages do not discuss {detail}|Since no details of {detail} are included
    |But the text does not give {detail}|There is no information on {detail} and {topic}
    |The passages do not specify {detail}|No information about {detail} was found
    |The article does not explain {detail}""",
    times=4,
)

EXAMPLES = {
    GREETING: _each(
        """Hello|Hi there|Good morning|Good evening|Dear customer|Thanks|Thank you very much|Thank you for your question
        |Thanks for your message|Thank you for your patience|Great question|That is a good question|You're welcome|Sure
        |Of course|Gladly|With pleasure|Sorry|I'm sorry|I apologize for the inconvenience|Unfortunately
        |I hope this helps|I hope that this information is useful to you|I hope I have answered your question
        |Let me know|If you have any other questions|If you need more help|Feel free to ask
        |Please don't hesitate to contact me|Let me know if you need anything else
        |Please ask me at any time if you have more questions|I'm happy to help you|I am at your disposal
        |Have a nice day|I wish you a pleasant trip|Good luck|I hope|Best regards|Goodbye|See you soon|This helps you
        |Just tell me|Contact me|Don't hesitate to ask me|I hope that was helpful"""
    ),
    REFUSAL: _REFUSALS,
    REFUSAL_AND_CLAIM: _with_claims(_REFUSALS),
    ATTRIBUTION: _each(
        """According to the documents|According to the passages|According to the text|According to the sources
        |Based on the information provided|Based on the given context|According to the material provided
        |According to the given passages|Based on the passages|According to the data|According to the excerpts
        |According to the documents provided|Based on the documents|Según los pasajes|Laut den Dokumenten"""
    ),
    FRAME: _each(
        """The documents state|The text says|From the passages it follows|As mentioned in the document|Answer
        |The answer is|In summary|In short|In conclusion|To answer your question|Please note|It is important to note
        |Note"""
    ),
    LEAD_IN: _each(
        """Here is a summary|Here is the answer|Here are the main points|Here is what I found|Here are the details
        |Below is an overview|Follow these steps|The steps are as follows|The key points are the following|Summary"""
    ),
    CLAIM: _filled(
        """{fact}|but {fact}|According to the documents {fact}|The text says that {fact}|I can confirm that {fact}
        |I can't find {detail} but {fact}|The documents do not mention {detail} but they say that {fact}
        |Thanks for asking and {fact}|Unfortunately {fact}|I'm sorry that {fact}|Please note that {fact}
        |The website has information about {detail}|The company did not disclose {detail}|Nobody knows {detail}
        |The minister did not answer questions about {detail}|The contract does not cover {detail}
        |Researchers found no evidence about {detail}|The law says nothing about {detail}|The answer is {detail}
        |I don't know {detail} but {fact}|The label does not state {detail}|The police gave no details about {detail}
        |He found no information about {detail}|There are no records of {detail}|The documents describe {detail}
        |The contract does not mention {detail}|There is no evidence about {detail}|{detail} is unknown
        |{detail} is not included|{detail} is mentioned in the text|The app does not store information about {detail}
        |{detail} is not mentioned in his letters|They had no information about {detail}|There is no change in {detail}
        |The documents on {detail} were not signed|According to the documents {denial}|The text says that {denial}
        |{denial}|He said that there was no information about {detail}|The documents mention only {detail}
        |The mayor could not answer the question about {detail}|But {denial}|But {detail} is not included
        |{detail} is not part of the offer|Because {denial}|{detail} is not known
        |It is not known whether {fact}|{detail} remains unclear
        |The form does not ask for information about {detail}""",
        times=4,
    )
    + _each(
        """The hotel does not offer breakfast|There is no parking|Pets are not allowed|We do not ship abroad
        |It is not free|You cannot pay by card|We cannot give refunds|Meals are not included in the price
        |No registration is needed|It has no side effects
        |It is not possible|The app does not store any data|The file contains no viruses
        |The documents were destroyed in a fire|You do not need any documents|The documents must be signed
        |The book has no pictures|The text is in Latin|The cause is unknown|His body was never found
        |The police could not identify him|She did not know|It doesn't work|He thanked his family
        |She apologized for the mistake|The staff are happy to help|Children are welcome|It helps
        |Support is available all day|You can ask questions by phone|Contact a doctor if you have a fever
        |Press the button|Call the front desk for a taxi|It is good|That is dangerous|The word means hello
        |The information is confidential|According to the police|According to legend|According to the study
        |According to Darwin|In the morning|In winter|In Paris|At first|Today|Never|Only|For example|If it rains
        |For members|Blue|Mozart|Japan|Free|Twice|Every day|He|It is|This means|The plan includes|The symptoms are
        |The museum offers the following|Advantages|Not included|But there is a lift|There is a bar|It is available
        |It exists|We have one|It is not known|It is not true|He said|The mayor thanked the people
        |He said that he did not know|They had no information|You can contact us by email|According to the minister
        |According to the Bible|According to the law|Formerly|The package contains|It is closed
        |Our team will help you move|We apologized to the customers|Unfortunately it is sold out|We cannot repair it
        |Prices are rising|The hours vary|Free entry|No smoking|Sales fell|The population is growing|Delivery is slow
        |Thanks to the new road|Thanks to her teacher|Often|Partly|Sometimes|Maybe|Rarely|Both|Always|Not allowed
        |The documents|The text|The sources|The information|The data|The documents were|The passage is|The provided data
        |The documents are not required|The papers will not be returned|The documents need not be translated
        |The documents are not valid|The text was not published|The data is not shared|The sources are not reliable
        |The documents were not signed|The information cannot be changed|No documents are issued|According to rumour"""
    ),
    WHETHER: _filled(
        """whether {fact}|whether or not {fact}|whether there is a lift|if there is a bar|when it opens|when she died
        |how much it costs|who wrote the novel|why he left|where the station is|how long the river is|which team won"""
    ),
    QUESTION: _each(
        """Would you like to know|Do you want me|Can you tell me|Could you explain|Shall I check|Do you mean|What is it
        |Is there anything else|Are you interested|How can I help|Do you have any questions|Should I tell you
        |What else would you like to know|Do you want to know more|Would you like more details"""
    ),
    RHETORICAL: _filled(
        "Did you know|Did you know that {fact}|Were you aware that {fact}|Do you know that {fact}|Did you know this"
    ),
    PLAIN_QUESTION: _filled(
        """Is it true that {fact}|Do you know {topic}|Is the shop open|Does the hotel have a pool|Can I pay by card
        |Was he a doctor|Are pets allowed|Is it free|Did she win the race|Is there a lift|Do I need a visa
        |Is the road closed|Is smoking forbidden|Did the plan fail|Does the river flow north|Is the tower made of iron
        |Does the firm make engines|Is Rome the capital of Italy|Was the church built in 1850|Did she die in 1990
        |Was the firm founded in 2004|Does it cost 20 dollars|Is the tower 300 metres high|Was he born in Rome
        |Did Verdi write the opera|Does the shop open at 9"""
    ),
    OPEN_QUESTION: _filled(
        """What is {topic}|Tell me about {topic}|When is the shop open|Which hotel has a pool|How can I pay|Who was he
        |Where are pets allowed|How much does it cost|Who won the race|Where is the lift|Why do I need a visa
        |How long is the road closed|Why did the plan fail|Where does the river flow|What is the tower made of
        |How many engines does the firm make|What is the capital of Italy|In which year did she die|Is it red or blue
        |When was the church built|When was the firm founded|How high is the tower|Where was he born
        |Who wrote the opera"""
    ),
    NEGATED_QUESTION: _each(
        """Is the shop not open|Does the hotel have no pool|Can't I pay by card|Was he not a doctor|Are pets not allowed
        |Isn't it free|Did she never win the race|Is there no lift|Don't I need a visa|Is the road not closed
        |Is smoking not forbidden|Did the plan not fail|Doesn't the river flow north|Does the firm make no engines"""
    ),
    TITLE: _each(_TOPICS.title())
    + _each(
        """Overview|History|Introduction|Conclusion|Key facts|Early life|Prices and tickets|Location|How it works
        |Climate|Opening hours|Schedule|History of the town|Benefits|Getting there|Summary|Background
        |Safety instructions"""
    ),
    YES: _each("Yes|Yes it is|That's right|Correct|Exactly"),
    ASSENT: _each("Of course|Certainly|Sure"),
    NO: _each("No|No it isn't|Not at all|Unfortunately not|Of course not"),
    SOURCE: _each("source|sources|document|documents|doc|passage|context|reference|references|reference material"),
    LABEL: _each("figure|article|page|line|chapter|table|type|version|volume|part|level|age|origin|cause|contents"),
}

# An embedder that does not put these together cannot carry the examples over to other languages.
TRANSLATIONS = [("The water is cold", "Das Wasser ist kalt"), ("I don't know", "我不知道")]
