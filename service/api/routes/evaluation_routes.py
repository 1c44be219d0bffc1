from fastapi import APIRouter

from service.api.dependencies import ReadyLibrary
from service.evaluation import scoring
from service.evaluation.scoring import Evaluation, EvaluationRequest

router = APIRouter(prefix="/v1", tags=["Evaluation"])


@router.post("/evaluations")
def evaluate(library: ReadyLibrary, request: EvaluationRequest) -> Evaluation:
    """Precision, recall and nDCG at each k, and MRR, for each query and on average."""
    return scoring.evaluate(library, request)
