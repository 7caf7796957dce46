import random

import pytest

from fairseq_coref import Document, Result, read
from fairseq_coref.documents import Entity, Mention
from tests.annotated import annotated


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[Maria]1 saw [Tom]2.\n\n  [She]1 waved at [him]2. ", "Maria saw Tom.\n\n  Maria waved at Tom. "),
        ("When [he]1 came, [James]1 fed [his]1 cat.", "When James came, James fed James's cat."),
        ("[The dogs]1 ate [their]1 food.", "The dogs ate the dogs' food."),
        ("[The men]1 said it was [theirs]1.", "The men said it was the men's."),
        ("[A dog]1 barked. [It]1 wagged [its]1 tail.", "A dog barked. The dog wagged the dog's tail."),
        ("[Ana]1 left. We saw [her]1. We met [her]1 old friend.", "Ana left. We saw Ana. We met Ana's old friend."),
        ("[Ana]1 left. We told [her]1 a joke.", "Ana left. We told Ana a joke."),
        ("[Ana]1 left. We gave [her]1 flowers.", "Ana left. We gave Ana flowers."),
        ("[Ana]1 left. We gave [[her]1 coat]2 away.", "Ana left. We gave Ana's coat away."),
        ("[Ana]1 left. We kissed [her]1 gently.", "Ana left. We kissed Ana gently."),
        ("[Ana]1 left. We met [her]1 family.", "Ana left. We met Ana's family."),
        ("[Tom]1 came. [[His]1 sister]2 ran. I saw [her]2.", "Tom came. Tom's sister ran. I saw Tom's sister."),
        ("[Tom]1 met [[his]1 aunt]2 and [her]2 dog.", "Tom met Tom's aunt and Tom's aunt's dog."),
        ("[A man who loves [his]1 dog]1 came. [He]1 sat.", "A man who loves his dog came. The man sat."),
        ("[Ana, the doctor,]1 came. [She]1 sat.", "Ana, the doctor, came. Ana sat."),
        ("[Tom, a cat and Bob]1 came. [They]1 sat.", "Tom, a cat and Bob came. Tom, a cat and Bob sat."),
        ("[Ana's]1 dog bit [her]1 and [her]1 cat.", "Ana's dog bit Ana and Ana's cat."),
        ("[The boys]1 left. [They]1’re late; [they]1'll run.", "The boys left. The boys are late; the boys will run."),
        ("[Will]1 will come if [he]1 can.", "Will will come if Will can."),
        ("[Dogs]1 bark. Like all dogs, [they]1 bite.", "Dogs bark. Like all dogs, dogs bite."),
        ("[iOS]1 broke. [It]1 is old.", "iOS broke. iOS is old."),
        ("[The old\nman]1 left. [He]1 ran.", "The old\nman left. The old man ran."),
        ('"[I]1 hurt [myself]1," said [Ana]1.', '"I hurt myself," said Ana.'),
        ("[She]1 lost [her]1 key.", "She lost her key."),
        ("[[His]2 wife]1 and [[her]1 husband]2.", "His wife and her husband."),
        ("[What you did]1 was bad. [It]1 hurt.", "What you did was bad. It hurt."),
        ("[He and Ana]1 came. [They]1 sat.", "He and Ana came. They sat."),
        ("", ""),
    ],
)
def test_english_pronouns(marked, replaced):
    assert annotated(marked).replace_pronouns() == replaced


def check(first, marked, replaced):
    """`replaced` is what `marked` becomes after `first`; None if it stays."""
    result = annotated(f"{first} {marked}", "en")
    assert result.replace_pronouns() == f"{annotated(first).text} {replaced or annotated(marked).text}"


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[The WHO]1 met.", "[It]1 agreed, and we joined [it]1.", "The WHO agreed, and we joined the WHO."),
        ("[Dr. Who]1 left.", "[He]1 ran.", "Dr. Who ran."),
        ("[US officials]1 met.", "[They]1 agreed.", "US officials agreed."),
        ("[IT workers]1 met.", "We saw [them]1.", "We saw IT workers."),
        ("[Lena Ortiz, 54]1, is a judge.", "[She]1 lives here.", "Lena Ortiz lives here."),
        ("[Lena Ortiz, mayor of Dayton]1, spoke.", "[Her]1 speech was long.", "Lena Ortiz's speech was long."),
        ("[Lena Ortiz, a judge and mother]1, spoke.", "[She]1 left.", "Lena Ortiz left."),
        ("[Lena Ortiz from Acme]1 spoke.", "[She]1 left.", "Lena Ortiz left."),
        ("[Lena — a judge]1 — spoke.", "[She]1 left.", "Lena left."),
        ("[Ludwig van Beethoven (1770)]1 wrote.", "[He]1 left.", "Ludwig van Beethoven left."),
        ("[McDonald's]1 said so.", "[It]1 shut [its]1 shops.", "McDonald's shut McDonald's shops."),
        ("I read [Wendy's]1 menu.", "[It]1 shut ten shops.", None),
        ("I like Acme. [Acme's]1 menu is short.", "[It]1 shut.", "Acme shut."),
        ("[A big, old dog]1 barked.", "[It]1 ran.", "The big, old dog ran."),
        ("[The book I read]1 was long.", "[It]1 ended.", "The book ended."),
        ("[A study published in May]1 was long.", "[It]1 ended.", "The study ended."),
        ("[People who smoke]1 cough.", "[They]1 die young.", "These people die young."),
        ("[Men and women who vote]1 came.", "[They]1 sat.", "These men and women sat."),
        ("[Americans who vote]1 came.", "[They]1 sat.", "These Americans sat."),
        ("[Some students]1 left.", "We saw [them]1.", "We saw these students."),
        ("[Three men]1 left.", "We saw [them]1.", "We saw the three men."),
        (
            "[The effects of the drug]1 vary.",
            "[They]1 grow; [their]1 size too.",
            "The effects of the drug grow; the effects' size too.",
        ),
        ("[The Bank of England]1 met.", "[Its]1 rate rose.", "The Bank of England's rate rose."),
        ("[Some friends and some cousins]1 came.", "[They]1 sat.", None),
        ("[These people, our men and women]1, came.", "[They]1 sat.", None),
        ("[Tom or Bob]1 came.", "[He]1 sat.", None),
        ("Either Tom or [Bob]1 came.", "[He]1 sat.", None),
        ("I met [her father, Tom Reed]1.", "[He]1 sat.", "Tom Reed sat."),
        ("I like [the capital, Lima]1.", "[It]1 is big.", "Lima is big."),
        ("I met [the head of the charity, Oxfam]1.", "[He]1 sat.", "The head of the charity sat."),
        ("[Police spokesman Tom Reed]1 came.", "I saw [him]1.", "I saw Tom Reed."),
        ("[Chief Executive Dana Lee]1 came.", "[She]1 sat.", "Dana Lee sat."),
        ("[President Lee]1 came.", "[She]1 sat.", "President Lee sat."),
        ("[Old Mrs. Pruitt]1 came.", "[She]1 sat.", "Mrs. Pruitt sat."),
        ("[The state Attorney General]1 came.", "[She]1 sat.", "The state Attorney General sat."),
        ("I like [the river Thames]1.", "[It]1 is long.", "The river Thames is long."),
        ("[Nearly 50 homes]1 burned.", "We saw [them]1.", "We saw these homes."),
        ("[More than 300 workers]1 left.", "[They]1 sat.", "These workers sat."),
        ("[Dozens of workers]1 left.", "[They]1 sat.", "These workers sat."),
        ("[About 40 percent of voters]1 left.", "[They]1 sat.", None),
        ("[Exactly 50 homes]1 burned.", "We saw [them]1.", "We saw exactly 50 homes."),
        ("[A little girl]1 came.", "[She]1 sat.", "The little girl sat."),
        ("[The $5 million grant]1 came.", "[It]1 helps.", "The $5 million grant helps."),
        ("[A 10% discount]1 applies.", "[It]1 helps.", "The 10% discount helps."),
        ("[iOS 17]1 came.", "[It]1 helps.", "iOS 17 helps."),
        ("[The users who left]1 get no mail.", "[They]1 can return.", "These users can return."),
        ("[The company's CEO, Maria Gonzalez]1, came.", "[She]1 sat.", "Maria Gonzalez sat."),
        ("[The Prime Minister, Keir Starmer]1, came.", "[He]1 sat.", "Keir Starmer sat."),
        ("[Author Jane Smith]1 came.", "I like [her]1 book.", "I like Jane Smith's book."),
        ("[Republican Gov. Greg Abbott]1 came.", "[He]1 sat.", "Greg Abbott sat."),
        ("[World No. 1 Iga Swiatek]1 came.", "[She]1 sat.", "Iga Swiatek sat."),
        ("[Chipmaker Nvidia]1 grew.", "I like [its]1 chips.", "I like Nvidia's chips."),
        ("I like [retail giant Walmart]1.", "[It]1 grew.", "Walmart grew."),
        ("[The young Mozart]1 toured.", "[He]1 died in 1791.", "Mozart died in 1791."),
        ("[The veteran Serb]1 won.", "[He]1 sat.", "The veteran Serb sat."),
        ("[The young Frenchman]1 won.", "[He]1 sat.", "The young Frenchman sat."),
        ("[My parents in Ohio]1 are old.", "[Their]1 house is big.", "My parents' house is big."),
        ("[Our users who left]1 get no mail.", "[They]1 can return.", "These users can return."),
        ("I read [the first novel, Lord of the Flies]1.", "[It]1 sold.", "Lord of the Flies sold."),
        ("[The German composer Ludwig van Beethoven]1 wrote.", "[He]1 died.", "Ludwig van Beethoven died."),
        ("[The woman, Jewish by birth]1, fled.", "[She]1 hid.", "The woman hid."),
        ("[The defendant, African American]1, came.", "[He]1 sat.", "The defendant sat."),
        ("[The future Queen]1 was born.", "[She]1 grew.", "The future Queen grew."),
        ("[World War I]1 began.", "[It]1 lasted.", "World War I lasted."),
        ("[The Toyota I bought]1 broke.", "[It]1 is old.", "The Toyota is old."),
        ("[The print() function]1 writes.", "[It]1 returns.", "The print() function returns."),
        ("[Singer, songwriter and actress Dolly Parton]1 sang.", "[She]1 left.", "Dolly Parton left."),
        ('[Edwin "Buzz" Aldrin]1 flew.', "[He]1 landed.", "Edwin Aldrin landed."),
        ("[Another man]1 came.", "[He]1 sat.", "This man sat."),
        ("Chop [1 large onion]1.", "Fry [it]1.", "Fry the large onion."),
        ("[The Zephyr™ fan]1 is quiet.", "[It]1 turns.", "The Zephyr™ fan turns."),
        ("[Employees in Ohio]1 left.", "[Their]1 boss sat.", "These employees' boss sat."),
    ],
)
def test_a_name_is_cut_from_its_mention(first, marked, replaced):
    check(first, marked, replaced)


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[Farmers]1 protested.", "The police watched [them]1.", "The police watched farmers."),
        ("[Local farmers]1 protested.", "We saw [them]1.", "We saw local farmers."),
        ("[Democrats]1 protested.", "We saw [them]1.", "We saw Democrats."),
        ("[French farmers]1 protested.", "We saw [them]1.", "We saw French farmers."),
        ("[Seller]1 agrees.", "We pay [its]1 costs.", "We pay Seller's costs."),
        ("[Males]1 are large.", "[They]1 mark [their]1 land.", "Males mark their land."),
        ("[Rose]1 rose.", "We saw [her]1.", "We saw Rose."),
        ("[Figure 2]1 has a figure.", "See [it]1.", "See Figure 2."),
        ("[Apple]1 fell.", "[It]1 is big. We like [it]1.", "Apple is big. We like it."),
        ("[Apple]1 fell. I like Apple.", "We like [it]1.", "We like Apple."),
        ("She works at [Acme Inc.]1", "We like [it]1. [It]1 pays.", "We like Acme Inc. Acme Inc. pays."),
        ("[A Tale of Two Cities]1 is long.", "I read [it]1.", "I read A Tale of Two Cities."),
        ("I read [A Christmas Carol]1.", "I like [it]1.", "I like A Christmas Carol."),
        ("[A Frenchman]1 came.", "I like [him]1.", "I like the Frenchman."),
        ("I saw [The Hague]1.", "I like [it]1.", "I like The Hague."),
        ("Write the [Setup]1\n\nA setup is short.", "I like [it]1.", None),
        ("Town Passes [New Law]1\n\n[The law]1 is old.", "I like [it]1.", "I like the law."),
        ("[Yahoo!]1 was sold.", "[It]1 grew.", "Yahoo! grew."),
        ("We love [Paris!]1 Go there.", "[It]1 is old.", "Paris is old."),
        ("[Panic! at the Disco]1 was a band.", "[It]1 split.", "Panic! at the Disco split."),
        ("[npm]1 is a tool.", "[It]1 installs code.", "npm installs code."),
        ("[the lamp]1 is new.", "[It]1 is red.", "The lamp is red."),
        ("[Duke Energy]1 is big.", "[Its]1 shares fell.", "Duke Energy's shares fell."),
    ],
)
def test_capitals_and_stops(first, marked, replaced):
    check(first, marked, replaced)


@pytest.mark.parametrize(
    "mention, pronoun, name",
    [
        ("a machine learning model", "It", "The machine learning model"),
        ("the New York based company", "It", "The New York based company"),
        ("the man wearing glasses", "He", "The man"),
        ("a study published last week", "It", "The study"),
        ("the attorney general", "He", "The attorney general"),
        ("a Dayton, Ohio, man", "He", None),
        ("a three-year, $45 million deal", "It", None),
        ("a light, fluffy cake", "It", None),
        ("the health, safety and environment committee", "It", None),
        ("the fire chief", "He", "The fire chief"),
        ("the Chicago native", "She", "The Chicago native"),
        ("apples, pears, plums", "They", None),
        ('"Skittled" Vodka', "It", None),
        ("too many boxes", "They", None),
        ("poor guy", "He", None),
        ("the man, 54", "He", "The man"),
        ("the doctor, mother of two", "She", "The doctor"),
        ("the World Health Organization (WHO) report", "It", "The World Health Organization report"),
        ("a 9-inch (23 cm) pan", "It", "The 9-inch pan"),
        ("the blood–brain barrier", "It", "The blood–brain barrier"),
        ("the Food, Drug, and Cosmetic Act", "It", "The Food, Drug, and Cosmetic Act"),
        (
            "the Royal Society for the Prevention of Cruelty to Animals",
            "It",
            "The Royal Society for the Prevention of Cruelty to Animals",
        ),
        ("Smith v. Jones", "It", "Smith v. Jones"),
        ("Mission: Impossible", "It", None),
        ("Rule 12(b)(6)", "It", None),
        ("Pieter van den Hoogenband", "He", "Pieter van den Hoogenband"),
        ("two Germans", "They", "The two Germans"),
        ("2 tablespoons butter", "It", "The butter"),
        ("os.path.join", "It", "os.path.join"),
    ],
)
def test_a_name_is_never_cut_before_its_head(mention, pronoun, name):
    check(f"We know [{mention}]1 well.", f"[{pronoun}]1 changed.", name and f"{name} changed.")


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[Republican senators]1 met.", "We saw [them]1.", "We saw Republican senators."),
        ("[Alphabet]1 grew.", "We like [its]1 profit.", None),
        ("[React components]1 are small.", "We nest [them]1.", None),
        ("[Women who smoke]1 cough.", "[They]1 quit.", "These women quit."),
        ("[Workers who strike]1 lose pay.", "[They]1 know.", "These workers know."),
        ("[Three Americans]1 came.", "We saw [them]1.", "We saw the three Americans."),
        ('"[The Great Gatsby]1" is short.', "We read [it]1.", "We read The Great Gatsby."),
        ("[Migrants]1 came.", "We saw many of [them]1 children.", None),
        ("[The sale of Twitter]1 closed.", "[Its]1 price rose.", "The sale's price rose."),
        ('"[TOM]1!" We looked for [Tom]1.', "[He]1 was gone.", "Tom was gone."),
        ('"Come, [Miss]1," I told [the girl]1.', "[She]1 came.", "The girl came."),
        ("Well.", "So [the wine]1, [it]1 is dry.", None),
        ("I read [Ana's book about cats]1.", "[Its]1 cover is red.", "Ana's book's cover is red."),
        ("[The cat and the dog that I own]1 sleep.", "I feed [them]1.", "I feed the cat and the dog."),
        ("[A truck carrying fuel]1 crashed.", "[Its]1 driver fled.", None),
        ("[Anna]1 left.", "It was [her]1 only chance.", "It was Anna's only chance."),
        ("[Anna]1 left.", "I took [her]1 wooly hat.", None),
        ("[Anna]1 came.", "It took [her]1 months to heal.", None),
        ("[Anna]1 came.", "Tom kissed [her]1 goodbye.", None),
        ("[Anna]1 came.", "Police arrested [her]1 Jan. 5 in Ohio.", None),
    ],
)
def test_what_only_looks_alike_is_told_apart(first, marked, replaced):
    check(first, marked, replaced)


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[Her]1 well-known book sold.", "Nora's well-known book sold."),
        ("I like [her]1 well-known book.", "I like Nora's well-known book."),
        ("I met [her]1 in-laws.", "I met Nora's in-laws."),
        ("I fear for [her]1 well-being.", "I fear for Nora's well-being."),
        ("[She]1 gave [her]1 book to Tom.", "Nora gave Nora's book to Tom."),
        ("I gave [her]1 book to Tom.", "I gave Nora's book to Tom."),
        ("I told [her]1 mother.", "I told Nora's mother."),
        ("It is **[her]1** pen.", "It is **Nora's** pen."),
        ('I read [her]1 "new" book.', None),
        ("I read [her]1 very old book.", "I read Nora's very old book."),
        ("I await [her]1 return.", "I await Nora's return."),
        ("The news made [her]1 happy.", "The news made Nora happy."),
        ("Let [her]1 go.", "Let Nora go."),
        ("I met [her]1 yesterday.", "I met Nora yesterday."),
        ("The club awarded [[her]1 its]2 prize.", "The club awarded Nora its prize."),
        ("I like [her]1 Monday class.", "I like Nora's Monday class."),
        ("I met [her]1 son two days ago.", "I met Nora's son two days ago."),
        ("I met [her]1 two days ago.", None),
        ("I met [her]1 Monday.", None),
        ("I visited [her]1 several times.", None),
        ("We prescribed [her]1 antibiotics.", None),
        ("We declared [her]1 champion.", None),
        ("[She]1's no idea.", None),
        ("I saw [her]1 dance.", None),
        ("I took [her]1 home.", None),
        ("I held [her]1 back.", None),
        ("I showed [her]1 pictures.", None),
        ("[She]1'd left.", "Nora had left."),
        ("[She]1’d never leave.", "Nora would never leave."),
        ("[She]1'd put it there.", None),
        ("[She]1's late.", "Nora is late."),
        ("[She]1's been late.", "Nora has been late."),
        ("[She]1's lost the key.", "Nora has lost the key."),
        ("[She]1's lost.", None),
        ("[She]1's paid a fixed salary.", None),
        ("[She]1's seen every Monday.", None),
        ("[She]1's known for a novel.", "Nora is known for a novel."),
        ("[She]1's written to Tom.", None),
        ("I told [[her]1 I]2'd call.", "I told Nora I'd call."),
        ("We informed [[her]1 payment]2 was late.", None),
        ("We informed [[her]1 lawyer]2.", "We informed Nora's lawyer."),
        ("I reminded [her]1 deadlines matter.", None),
        ("We hired [her]1 full time.", None),
        ("I like [her]1 part-time job.", "I like Nora's part-time job."),
        ("I left [her]1 messages.", None),
        ("The role won [her]1 acclaim.", None),
        ("Dad carried [her]1 upstairs.", None),
        ("We welcomed [her]1 home.", None),
        ("[She]1's surprised I called.", None),
        ("I left [her]1 house.", "I left Nora's house."),
    ],
)
def test_her_and_contractions(marked, replaced):
    check("[Nora]1 writes.", marked, replaced)


@pytest.mark.parametrize(
    "marked, replaced",
    [
        ("[It]1's sent every Monday.", "The tool is sent every Monday."),
        ("[It]1's written in Rust.", "The tool is written in Rust."),
        ("[It]1's written the file.", "The tool has written the file."),
        ("[It]1's updated every night.", None),
        ("[It]1's assigned a port.", None),
        ("[It]1's risen by half.", None),
        ("[It]1's sold over 2 million units.", None),
        ("[It]1's used up the battery.", None),
        ("[It]1's found all over Europe.", None),
        ("[It]1's priced a bit high.", None),
        ("[It]1's passed the error as an argument.", None),
        ("[It]1's located a mile away.", "The tool is located a mile away."),
        ("We made [it]1.", None),
    ],
)
def test_a_passive_does_not_become_a_perfect(marked, replaced):
    check("[The tool]1 is new.", marked, replaced)


@pytest.mark.parametrize(
    "marked, is_replaced",
    [
        ("[Our tool]1 is sold in forty countries and\n[it]1 has won awards.", True),
        ("[Your order]1 has shipped.\n\n[It]1 will come on Monday.", False),
        ("[My order]1 has shipped.\n[It]1 will come on Monday.", False),
        ("- [My order]1 has shipped.\n\n- [It]1 will come on Monday.", False),
    ],
)
def test_a_line_break_changes_the_speaker_only_where_one_could_change(marked, is_replaced):
    assert bool(annotated(marked, "en").rewrite().edits) == is_replaced


@pytest.mark.parametrize(
    "first, marked",
    [
        ("[Sam]1 came.", "[They]1 are a nurse."),
        ("[The team]1 came.", "[They]1 are late."),
        ("[The dogs]1 came.", "[It]1 is late."),
        ("[Tom and Ana]1 came.", "[He]1 is late."),
        ("[Mr. Lee]1 came.", "[She]1 is late."),
        ("[Mrs. Lee]1 came.", "[It]1 is late."),
        ("[The actress]1 came.", "[He]1 is late."),
        ("[Kim]1 came.", "[He]1 sat. [She]1 left."),
        ("[You guys]1 came.", "[They]1 sat."),
        ("Prices [rose]1.", "[It]1 surprised analysts."),
        ("Prices often [increase]1.", "[It]1 surprises analysts."),
        ("[The price rose]1.", "[It]1 surprised analysts."),
        ("We want to [dance]1.", "[It]1 is fun."),
        ("[Rinse]1 the rice.", "[It]1 helps."),
        ("[Nobody]1 came.", "[He]1 was tired."),
        ("[No student]1 came.", "[He]1 was tired."),
        ("[Every student]1 came.", "[She]1 was tired."),
        ("[Few students]1 came.", "[They]1 were tired."),
        ("[A lot of students]1 came.", "[They]1 were tired."),
        ('"[My brother]1 came," said Ana.', "[He]1 was tired."),
        ("ANA: [My brother]1 came.", "\nTOM: [He]1 was tired."),
        ("(0:17) maya (PM): [My dog]1 came.", "\n(0:20) <ben> Bring [it]1."),
        ("Q. Where was [your car]1?", "\nA. [It]1 was here."),
        ("Maya: [My dog]1 came.", "Ben: Bring [it]1."),
        ("[Our dog]1 came.", "Tom said, “[It]1 is tired.”"),
        ("He met [his wife]1.", "Bob greeted [her]1."),
    ],
)
def test_what_does_not_agree_or_names_nothing_is_not_inserted(first, marked):
    check(first, marked, None)


def test_a_first_person_serves_its_own_speaker():
    check('"Hi," said Ana. [My brother]1 came.', '"Hi," said Bo. [He]1 sat.', '"Hi," said Bo. My brother sat.')
    result = annotated("[My brother]1 came. [He]1 sat. [He]1 ate.", "en")
    result.document.speakers = ["Ana"] * 4 + ["Tom"] * 3 + ["Ana"] * 3
    assert Result(result.document).replace_pronouns() == "My brother came. He sat. My brother ate."


def test_an_entity_has_the_gender_of_most_of_its_pronouns():
    check("[Kim]1 came.", "[She]1 sat. [He]1 ate. [She]1 left.", "Kim sat. He ate. Kim left.")


@pytest.mark.parametrize(
    "first, marked",
    [
        ("[The scheduler]1 broke.", "Ask [IT]1."),
        ("[The dog]1 came.", "I saw [It]1 Happened."),
        ("[The dog]1 came.", 'We say "[it]1" here.'),
        ("[The dog]1 came.", "A wolf ran on [its]1 own."),
        ("[The dog]1 came.", "Big, isn't [it]1?"),
        ("[The dog]1 came.", "Here [it]1 is."),
        ("[The dog]1 came.", "[Its]1 not barking, and [its]1 very old."),
        ("[The dogs]1 came.", "[Their]1 going to bark."),
        ("[The dog]1 came.", "\n\n## How [it]1 barks\n"),
        ("[The loop]1 is short:", "\n\n    for [it]1 in items:\n        print([it]1)"),
        ("[The dogs]1 came.", "I fed [them]1 all."),
        ("[The dogs]1 came.", "I fed the two of [them]1."),
        ("[The student]1 came.", "Then [he]1 or she sat."),
        ("[Ana]1 came.", "A [she]1-wolf ran."),
        ("[Tom]1 came.", "[His]1 name is Tom."),
        ("[The queen]1 came.", "[Her]1 Majesty sat."),
        ("Well.", "[My brother]1, [he]1 left."),
    ],
)
def test_some_places_take_only_a_pronoun(first, marked):
    check(first, marked, None)


@pytest.mark.parametrize(
    "first, marked, replaced",
    [
        ("[Ana]1 called.", "[I]1 owe [her]1 money.", "I owe Ana money."),
        ("[Mrs. Kay]1 fell.", "We discharged [her]1 home.", None),
        ("Hello.", "[Users]1 can delete [their]1 accounts.", None),
        ("[Users]1 sign in.", "[They]1 keep [their]1 names.", "Users keep their names."),
        ("[Users]1 sign in.", "[Their]1 names stay.", "Users' names stay."),
        ("Hello.", "[Another man]1 said [he]1 saw smoke.", None),
        ("Hello.", "Well, [my brother]1, [he]1, [he]1 never calls.", None),
        ("Hello.", "I saw [Tom]1, [he]1 waved.", "I saw Tom, Tom waved."),
        ("—[Your brother]1 came, said Tom.", "Ana waved at [him]1.", None),
        ("[The]1 {{ product }} agent runs.", "[It]1 reads.", None),
        ("[Bo Lee, Jr.]1 won.", "We saw [his]1 car.", "We saw Bo Lee, Jr.'s car."),
        ('[Toys "R" Us]1 won.', "[It]1 grew.", None),
        ("[Chick-fil-A]1 won.", "We like [it]1.", "We like Chick-fil-A."),
        ("[Ana Lee, Sr. Engineer,]1 spoke.", "[She]1 sat.", "Ana Lee sat."),
        ("[The app]1 is new.", "If you open [it]1, [it]1 crashes.", "If you open the app, the app crashes."),
        ("[Acme's]1 reported profit fell.", "[It]1 grew.", None),
        ("[A friend of mine]1 came.", "[She]1 sat.", "The friend sat."),
        ("[A certain Mr. Brown]1 came.", "We saw [him]1.", None),
        ("[Your order #48213]1 shipped.", "Please check [it]1.", None),
        ("[Ana]1 left.", "Bless [her]1. Ana, for [her]1 part, made [her]1 way home.", None),
        ("[Tom]1 left.", "Tom will fall, [he]1 will.", None),
        ("[Acme]1 grew.\n\n", "On [its]1 history\n=====\n", None),
    ],
)
def test_a_name_never_changes_the_meaning(first, marked, replaced):
    check(first, marked, replaced)


def test_a_part_is_of_something_definite():
    check("I saw [farmers]1.", "Two of [them]1 left.", "Two of the farmers left.")


def test_a_tree_or_a_tag_decides_what_her_is(tmp_path):
    entities = [Entity([Mention.span(0, 0), Mention.span(3, 3)])]
    document = Document("d", "Ana : watch her dance".split(), [0], entities, parents=[2, 2, -1, 2, 2])
    assert Result(document).replace_pronouns() == "Ana : watch Ana dance"
    rows = zip(document.words, "NNP : VB PRP$ NN".split(), "Entity=(1) _ _ Entity=(1) _".split(), strict=True)
    lines = [f"{n}\t{word}\t_\t_\t{tag}\t_\t_\t_\t_\t{misc}\n" for n, (word, tag, misc) in enumerate(rows, 1)]
    (tmp_path / "d.conllu").write_text("# newdoc id = d\n# global.Entity = GRP\n" + "".join(lines) + "\n")
    assert [Result(each).replace_pronouns() for each in read(tmp_path / "d.conllu")] == ["Ana : watch Ana's dance"]


def test_nesting_cannot_blow_the_text_up():
    links = " ".join(f"I saw [[their]{n} cat and [their]{n} dog]{n + 1}." for n in range(1, 40))
    result = annotated(f"I met [Romans]1. {links}")
    assert "Romans' cat and Romans' dog's cat" in result.replace_pronouns()
    assert len(result.replace_pronouns()) < 20 * len(result.text)


def test_no_mention_breaks_the_rules():
    words = """the a The A my 1 2 cups of and , ( ) " - – : 's I v. van Ana Lee CEO Women dog dogs chief learning young
    who too % $ ™ No. Mr. general another""".split()
    rng = random.Random(0)
    for _ in range(1500):
        mention = "".join(word + rng.choice(["", " ", " "]) for word in rng.choices(words, k=rng.randint(1, 7))).strip()
        pronoun = rng.choice(["It", "She", "They", "Its", "Her"])
        assert annotated(f"[{mention}]1 came. [{pronoun}]1 fell.", "en").replace_pronouns().endswith(" fell.")
