from service.api.dependencies import ReadyLibrary
from service.api.strict_route import api_router
from service.evaluation import scoring
from service.evaluation.scoring import Evaluation, EvaluationRequest

router = api_router("Evaluation")


@router.post("/evaluations")
def evaluate(library: ReadyLibrary, request: EvaluationRequest) -> Evaluation:
    """Precision, recall and nDCG at each k, and MRR, for each query and on average."""
    return scoring.evaluate(library, request)
