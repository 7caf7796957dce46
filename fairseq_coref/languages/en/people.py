"""The English titles and nouns that tell a man from a woman."""

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, by_word

TITLES = by_word(
    {
        "mr mister sir lord king prince duke earl baron count emperor pope sultan tsar father brother uncle": (
            MASCULINE,
        ),
        """mrs ms miss madam madame mme dame lady queen princess duchess baroness countess empress mother sister
        aunt""": (FEMININE,),
    }
)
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
