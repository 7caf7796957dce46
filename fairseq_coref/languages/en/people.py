"""The English titles and nouns that tell a man from a woman, and how English names people."""

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, by_word
from fairseq_coref.languages.base import word_set
from fairseq_coref.languages.naming import Naming

TITLES = by_word(
    {
        "mr mister sir lord king prince duke earl baron count emperor pope sultan tsar father brother uncle": (
            MASCULINE,
        ),
        """mrs ms miss madam madame mme dame lady queen princess duchess baroness countess empress mother sister
        aunt""": (FEMININE,),
    }
)
SURE_TITLES = word_set("mr mister sir mrs ms miss madam madame mme")
NOUNS = by_word(
    {
        """man boy guy gentleman lad father dad daddy papa son brother uncle nephew husband boyfriend grandfather
        grandpa grandson stepfather widower groom king prince duke emperor pope monk lord businessman spokesman
        policeman congressman""": (MASCULINE,),
        """woman girl lady lass mother mom mum mommy mama daughter sister aunt niece wife girlfriend grandmother
        grandma granddaughter stepmother widow bride queen princess duchess empress nun maid actress waitress hostess
        mistress goddess heroine businesswoman spokeswoman policewoman chairwoman congresswoman""": (FEMININE,),
    }
)

_RANKS = """dr doctor prof professor rev reverend captain capt colonel col major general gen lieutenant lt sergeant sgt
    admiral inspector detective judge president senator governor mayor cousin"""
OFFICES = word_set(
    """executive officer director manager minister secretary president chairman chair chief commissioner chancellor
    senator representative governor mayor judge justice attorney general professor coach leader speaker founder ceo
    cfo coo cto"""
)
CALLINGS = word_set(
    """actor actress analyst architect artist author billionaire champion columnist comedian composer critic defender
    economist editor engineer entrepreneur forward goalkeeper historian host investor journalist lawyer midfielder
    novelist organizer owner physicist poet producer quarterback rapper reporter researcher resident scientist singer
    spokesman spokeswoman spokesperson star striker teacher veteran witness writer
    activist student teenager appellant defendant petitioner plaintiff respondent gov. sen. rep."""
)
FIRMS = word_set("airline automaker carmaker chipmaker drugmaker giant insurer lender maker retailer startup")
PARTIES = word_set(  # a contract calls them so, as if by name
    """applicant borrower buyer client company consultant contractor customer defendant distributor employee employer
    guarantor landlord lender lessee lessor licensee licensor owner plaintiff provider purchaser recipient seller
    supplier tenant user vendor"""
)
ADDRESSES = word_set("sir miss madam ma'am mister doctor captain officer boy girl man lad lady son kid dear")
_MORE_TITLES = by_word({"master monsieur herr": (MASCULINE,), "mademoiselle frau": (FEMININE,)})
_GENDERED_ADDRESSES = by_word({"sir": (MASCULINE,), "mamma madam ma'am ladyship": (FEMININE,)})
_THINGS = by_word({"city town village capital county state island river company firm university": (NEUTER,)})
_PRONOUNS = by_word(
    {"he him his himself": (MASCULINE,), "she her hers herself": (FEMININE,), "it its itself": (NEUTER,)}
)

NAMING = Naming(
    titles=dict.fromkeys(_RANKS.split()) | {word: gender for word, (gender,) in (TITLES | _MORE_TITLES).items()},
    vague_titles=word_set("ms uncle aunt father brother sister monsieur herr"),
    sure_titles=SURE_TITLES,
    generations=word_set("jr sr junior senior ii iii iv"),
    pronouns={word: gender for word, (gender,) in _PRONOUNS.items()},
    nouns={word: gender for word, (gender,) in (NOUNS | _GENDERED_ADDRESSES | _THINGS).items()},
    before_places=word_set("at in into near"),
    article="the",
)
